package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

// wrapFlag is the first argument of a wrapped command. Its orders and its own arguments follow.
const wrapFlag = "--within-walls"

// Wrap returns the arguments that run a command within walls, for a caller that starts it by itself.
// The command gets that caller's streams, folder and environment, and the status is the command's.
func Wrap(walls Walls, args []string) []string {
	m, _ := proven() // if none work, the command fails and says why
	return wrap(orders{true, walls, m}, args)
}

func wrap(o orders, args []string) []string {
	program, _ := os.Executable() // if it is unknown, starting it fails
	plain, _ := json.Marshal(o)   // plain data
	return append([]string{program, wrapFlag, string(plain)}, args...)
}

func init() {
	if len(os.Args) > 3 && os.Args[1] == wrapFlag {
		fmt.Fprintln(os.Stderr, "pier: the sandbox cannot start the command:", unwrap(os.Args[2], os.Args[3:]))
		os.Exit(126)
	}
}

// unwrap returns only if the command never began.
func unwrap(plain string, args []string) error {
	var o orders
	if err := json.Unmarshal([]byte(plain), &o); err != nil {
		return err
	}
	program, err := exec.LookPath(args[0])
	if err != nil {
		return err
	}
	return become(o, program, args)
}
