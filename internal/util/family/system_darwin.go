package family

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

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

// Started returns when a process began, or zero if it has ended.
func Started(pid int) time.Time {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(process.Proc.P_starttime.Unix())
}

// Arguments returns the command line of a process, which it may have overwritten.
func Arguments(pid int) []string {
	// They come after their count and the program's padded path, and before the environment.
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // a protected process shows none
	if len(data) < 4 {
		return nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(data)))]
}

// Memory returns the resident bytes of a process, or 0. Without cgo, only ps can tell.
func Memory(pid int) int64 {
	output, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	var kibibytes int64
	_, _ = fmt.Sscan(string(output), &kibibytes)
	return kibibytes << 10
}

// CPUTime is not known without cgo.
func CPUTime(int) (used time.Duration, known bool) { return 0, false }
