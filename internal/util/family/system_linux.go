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

func parentOf(pid int) (parent int, alive bool) {
	stat := read(pid, "stat")
	var state string
	_, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return parent, err == nil && state != "Z"
}

// Started returns when a process began, up to a hundredth of a second too early, or zero if it has ended.
func Started(pid int) time.Time {
	const startField, tick = 19, 10 * time.Millisecond
	stat := read(pid, "stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	var up unix.Timespec
	if len(fields) <= startField || unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return time.Time{}
	}
	ticks, _ := strconv.ParseInt(string(fields[startField]), 10, 64) // the kernel wrote it
	return time.Now().Round(0).Add(time.Duration(ticks)*tick - time.Duration(up.Nano()))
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
	const schedulerClock = 2
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano()), err == nil
}
