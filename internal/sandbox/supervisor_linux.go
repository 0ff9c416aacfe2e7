package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// supervisor decides the calls that a filter refers to it, where Landlock cannot.
// It runs in the ancestor of all who call, as Yama demands of whoever reads their memory.
type supervisor struct {
	listener int
	walls    Walls
}

// referral is struct seccomp_notif.
type referral struct {
	id     uint64
	thread uint32
	_      uint32
	call   int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// reply is struct seccomp_notif_resp.
type reply struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

func (s supervisor) ioctl(request uintptr, data unsafe.Pointer) (int, error) {
	for {
		switch n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), request, uintptr(data)); errno {
		case 0:
			return int(n), nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}

// handOver moves a descriptor to the caller, and returns its number there. Of the flags it takes O_CLOEXEC.
func (s supervisor) handOver(r *referral, fd, flags int) (int, error) {
	defer unix.Close(fd) //nolint:errcheck // a copy
	add := struct {      // seccomp_notif_addfd
		id                uint64
		_, fd, _, fdFlags uint32
	}{id: r.id, fd: uint32(fd), fdFlags: uint32(flags & unix.O_CLOEXEC)}
	return s.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add))
}

func (s supervisor) start() {
	// Until a call is received, a signal can interrupt it. From Linux 6.6 this makes that moment shorter.
	_ = unix.IoctlSetInt(s.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	s.serve()
}

// serve decides calls on files itself, as they come in thousands and waking another thread costs more than
// they do. If one takes long, as on a disk that hangs, another goroutine takes over.
func (s supervisor) serve() {
	const patience = 10 * time.Millisecond
	var busy atomic.Bool
	relief := time.AfterFunc(patience, func() { // one timer is reset, as starting a new one would wake a thread
		if busy.Swap(false) {
			s.serve()
		}
	})
	for {
		r := new(referral)
		_, err := s.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(r))
		switch _, onFile := changes[r.call]; {
		case errors.Is(err, unix.ENOENT): // the caller has gone
		case err != nil:
			_ = unix.Close(s.listener) // from now on, referred calls fail
			return
		case onFile:
			busy.Store(true)
			relief.Reset(patience)
			s.decide(r)
			if relieved := !busy.Swap(false); relieved {
				return
			}
		default:
			go s.decide(r)
		}
	}
}

func (s supervisor) decide(r *referral) {
	answer := reply{id: r.id}
	var err error
	if c, onFile := changes[r.call]; onFile {
		err = s.change(r, c)
	} else if r.call == unix.SYS_IOCTL || r.call == unix.SYS_OPENAT || r.call == amd64Open {
		var fd int
		if r.withRights(func() (err error) { fd, err = s.openTerminal(r); return err }) == nil {
			answer.value = int64(fd)
		} else {
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
	} else {
		err = s.decideBetweenProcesses(r, &answer)
	}
	if err != nil {
		errno := unix.EPERM
		errors.As(err, &errno)
		answer.errno = -int32(errno)
	}
	_, _ = s.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // the caller may have been killed
}

func (s supervisor) decideBetweenProcesses(r *referral, answer *reply) error {
	caller, err := statusOf(int(r.thread))
	switch {
	case err != nil:
	case r.call == unix.SYS_CONNECT:
		err = s.connect(r, caller)
	case r.call == unix.SYS_SOCKET || r.call == unix.SYS_SOCKETPAIR:
		answer.value, err = s.substitute(r)
	default:
		target := r.args[0]
		if r.call == unix.SYS_FCNTL {
			target = r.args[2]
		}
		// The target is in a register, where it cannot change, so the kernel may go on with the call.
		if err = maySignal(caller, int(int32(target))); err == nil || r.call == unix.SYS_FCNTL && target == 0 {
			answer.flags, err = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE, nil
		}
	}
	return err
}

// waits fails if the caller has gone, when its number may be another process's.
func (s supervisor) waits(r *referral) error {
	_, err := s.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&r.id))
	return err
}

// maySignal allows a target, given as to kill(2), if all that it names descends from this process.
func maySignal(caller status, target int) error {
	switch {
	case target == 0:
		target = -caller.group
	case caller.nested():
		return nil // it can name nothing outside its own namespace
	case target == -1:
		return unix.EPERM
	case target > 0:
		return descends(target)
	}
	verdict := error(unix.ESRCH)
	for _, pid := range numbered("/proc") {
		if group, _ := unix.Getpgid(pid); group == -target {
			if err := descends(pid); err == nil {
				verdict = nil
			} else if !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return verdict
}

// descends returns nil for a descendant of this process, or one of its threads.
func descends(pid int) error {
	for at, tries := pid, 0; tries < 3; {
		s, err := statusOf(at)
		switch {
		case err != nil && at == pid:
			return unix.ESRCH
		case err != nil: // an ancestor has just ended, so the line has changed
			at, tries = pid, tries+1
		case s.parent == os.Getpid():
			return nil
		case s.parent <= 1:
			return unix.EPERM
		default:
			at = s.parent
		}
	}
	return unix.EPERM
}

// status is what /proc says of a thread. Its user and group are the effective ones.
type status struct {
	thread, process, parent, group, uid, gid int
	// depth counts the pid namespaces that it is in.
	depth int
}

func statusOf(thread int) (status, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	if err != nil {
		return status{}, err
	}
	number := func(name string, n int) int { return numberIn(text, name, n) }
	return status{
		thread, number("Tgid", 0), number("PPid", 0), number("NSpgid", 0), number("Uid", 1), number("Gid", 1), len(field(text, "NSpid")),
	}, nil
}

func (s status) nested() bool {
	own, err := statusOf(os.Getpid())
	return err == nil && s.depth > own.depth
}

// field returns the words of a line "name: words", other than the first line.
func field(text []byte, name string) []string {
	_, rest, _ := bytes.Cut(text, []byte("\n"+name+":"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return strings.Fields(string(line))
}

// numberIn returns one of those words as a number, or 0.
func numberIn(text []byte, name string, n int) (number int) {
	if words := field(text, name); n < len(words) {
		number, _ = strconv.Atoi(words[n]) // the kernel wrote it
	}
	return number
}

// numbered returns the numbers among a folder's entries, and none if it has gone.
func numbered(dir string) (numbers []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
