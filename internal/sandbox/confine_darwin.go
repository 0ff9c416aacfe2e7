package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// means leave no choice here.
type means struct{ Seatbelt bool }

func (means) supervised() bool { return false }

func candidates() []means { return []means{{Seatbelt: true}} }

func (means) strength() Strength {
	return Strength{By: "Seatbelt", Gaps: []string{"connections to unix sockets in folders that it can write, such as the temp folder"}}
}

// wardenCommand confines the whole warden, since only processes of one sandbox can signal each other.
func wardenCommand(walls *Walls) *exec.Cmd {
	program, _ := os.Executable() // if it is unknown, starting it fails
	if walls == nil {
		return &exec.Cmd{Path: program, Args: []string{wardenName, wardenFlag}}
	}
	program, _ = filepath.EvalSymlinks(program)
	args := append(seatbelt(*walls, program), program, wardenFlag)
	return &exec.Cmd{Path: args[0], Args: args}
}

func adoptOrphans() {}

// confineThread has nothing left to do.
func confineThread(Walls, means) error { return nil }

// become replaces this process with a confined program.
func become(o orders, program string, args []string) error {
	args = slices.Concat(seatbelt(o.Walls), []string{program}, args[1:])
	return syscall.Exec(args[0], args, os.Environ())
}

// mayHaveChildren cannot rule them out, as orphans go elsewhere.
func mayHaveChildren() bool { return true }
