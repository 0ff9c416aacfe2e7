package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Landlock cannot grant a terminal that does not exist yet without granting all. So it lets none
// be read, and the supervisor opens for a command those whose other end its session holds.

const terminals = "/dev/pts"

// openTerminal answers an open, or TIOCGPTPEER. If it opens nothing, the call is Landlock's to judge.
func (s supervisor) openTerminal(r *referral) (fd int, err error) {
	number, flags := r.terminal()
	if number == "" || strings.Trim(number, "0123456789") != "" {
		return 0, unix.ENOTTY
	}
	// It is held first, as its number could pass to another terminal after the check.
	held, err := unix.Open(terminals+"/"+number, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(held) //nolint:errcheck // nothing was written
	if !r.madeTerminal(number) {
		return 0, unix.EACCES
	}
	if fd, err = unix.Open(pathTo(held), flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC, 0); err != nil {
		return 0, err
	}
	return s.handOver(r, fd, flags)
}

// terminal returns the name among the terminals that a call would open, or "", and the call's flags.
func (r *referral) terminal() (name string, flags int) {
	args := r.args[:]
	switch r.call {
	case unix.SYS_IOCTL:
		return terminalBehind(r.proc(fmt.Sprint("fdinfo/", int32(args[0])))), int(args[2])
	case unix.SYS_OPENAT:
		args = args[1:]
	}
	path, _ := r.text(args[0]) // the kernel will say what is wrong
	if name, ok := strings.CutPrefix(path, terminals+"/"); ok {
		return name, int(args[1])
	}
	return "", 0
}

// terminalBehind returns the number of the terminal whose master a descriptor is, or "".
func terminalBehind(fdinfo string) string {
	text, _ := os.ReadFile(fdinfo) // it may have been closed
	return strings.Join(field(text, "tty-index"), "")
}

// madeTerminal reports whether the caller, or another descendant of this process, holds a terminal's master.
func (r *referral) madeTerminal(number string) bool {
	holds := func(pid int) bool {
		dir := fmt.Sprint("/proc/", pid, "/fdinfo/")
		return slices.ContainsFunc(numbered(dir), func(fd int) bool { return terminalBehind(fmt.Sprint(dir, fd)) == number })
	}
	return holds(int(r.thread)) || slices.ContainsFunc(numbered("/proc"), func(pid int) bool { return descends(pid) == nil && holds(pid) })
}
