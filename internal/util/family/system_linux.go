package family

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Brand marks a running process a second time, for commands that clear or
// overwrite their environment. The limit on file locks is inherited, and Linux
// has not enforced it since 2.4.
func (m Mark) Brand(pid int) {
	limit := unix.Rlimit{Cur: uint64(m), Max: unix.RLIM_INFINITY}
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil) // where a sandbox forbids it, the variable remains
}

func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc") // without it, no process can be found
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func marks(pid int) []Mark {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) // another user's process shows no mark
	return []Mark{Mark(limit.Cur), markIn(read(pid, "environ"))}
}

// status is the part of /proc/PID/stat that matters here.
type status struct {
	// zombie describes the first thread alone. Others may run on after it has ended.
	zombie          bool
	parent, threads int
	// started counts the clock's ticks from boot.
	started int
}

// parseStatus skips the program's name, which the process chose and which may hold anything.
func parseStatus(stat []byte) (s status, ok bool) {
	const stateAt, parentAt, threadsAt, startedAt = 0, 1, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startedAt {
		return s, false
	}
	number := func(at int) int {
		n, _ := strconv.Atoi(fields[at]) // the kernel wrote it
		return n
	}
	return status{fields[stateAt] == "Z", number(parentAt), number(threadsAt), number(startedAt)}, true
}

func parentOf(pid int) (parent int, alive bool) {
	s, ok := parseStatus(read(pid, "stat"))
	return s.parent, ok && (!s.zombie || s.threads > 1)
}

// Started returns when a process began, up to a hundredth of a second too early, or zero if it has ended.
func Started(pid int) time.Time {
	const tick = 10 * time.Millisecond
	s, ok := parseStatus(read(pid, "stat"))
	var up unix.Timespec
	if !ok || unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return time.Time{}
	}
	return time.Now().Round(0).Add(time.Duration(s.started)*tick - time.Duration(up.Nano()))
}

// Arguments returns the command line of a process, which it may have overwritten.
func Arguments(pid int) []string {
	return strings.Split(strings.TrimRight(string(read(pid, "cmdline")), "\x00"), "\x00")
}

// Memory returns the resident bytes that a process shares with no other, or 0.
func Memory(pid int) int64 {
	var size, resident, shared int64
	_, _ = fmt.Sscan(string(read(pid, "statm")), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

// read returns nothing for a process that has ended.
func read(pid int, name string) []byte {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return data
}

// CPUTime returns how long all of a process's threads have run, to the nanosecond, but up to a tick late.
func CPUTime(pid int) (used time.Duration, known bool) {
	const schedulerClock = 2 // with the pid, it makes the id that clock_getcpuclockid(3) gives
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano()), err == nil
}
