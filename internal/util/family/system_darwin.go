package family

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"golang.org/x/sys/unix"
)

// Brand does nothing: on macOS the variable is the only mark.
func (Mark) Brand(int) {}

func processes() (pids []int) {
	list, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid()) // without it, no process can be found
	for _, process := range list {
		pids = append(pids, int(process.Proc.P_pid))
	}
	return pids
}

func marks(pid int) []Mark {
	argumentsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid) // a protected process shows no mark
	return []Mark{markIn(argumentsAndEnviron)}
}

func parentOf(pid int) (parent int, alive bool) {
	const zombie = 5
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, false
	}
	return int(process.Eproc.Ppid), process.Proc.P_stat != zombie
}

// Memory returns the resident bytes of a process, or 0. Without cgo, only ps can tell.
func Memory(pid int) int64 {
	output, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	var kibibytes int64
	_, _ = fmt.Sscan(string(output), &kibibytes)
	return kibibytes << 10
}
