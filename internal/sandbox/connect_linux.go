package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/util/fspath"
)

// canConnectForOthers says what keeps a supervisor from doing so here.
func canConnectForOthers() error {
	fd, err := borrow(os.Getpid(), 0)
	if err != nil {
		return fmt.Errorf("borrow a descriptor: %w", err)
	}
	_, err = listeners()
	return cmp.Or(err, unix.Close(fd))
}

// borrow returns a copy of a process's descriptor.
func borrow(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process) //nolint:errcheck // nothing was written
	return unix.PidfdGetfd(process, fd, 0)
}

// transfer copies between a buffer and the caller's memory.
func transfer(r *referral, at uint64, buffer []byte, how func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error)) error {
	local := []unix.Iovec{{Base: &buffer[0]}}
	local[0].SetLen(len(buffer))
	n, err := how(int(r.thread), local, []unix.RemoteIovec{{Base: uintptr(at), Len: len(buffer)}}, 0)
	if err == nil && n < len(buffer) {
		return unix.EFAULT
	}
	return err
}

// connect makes the call on the caller's own socket. To check it and let it go
// on would leave another thread time to change the address, or the descriptor.
func (s supervisor) connect(r *referral, caller status) error {
	const familySize, longest = 2, 128
	size := int(int32(r.args[2]))
	if size < familySize || size > longest {
		return unix.EINVAL
	}
	socket, err := borrow(caller.process, int(int32(r.args[0])))
	if err != nil {
		return err
	}
	defer unix.Close(socket) //nolint:errcheck // a copy
	address := make([]byte, size)
	if err := cmp.Or(transfer(r, r.args[1], address, unix.ProcessVMReadv), s.waits(r)); err != nil {
		return err
	}
	switch name := address[familySize:]; {
	case s.closes(address):
		err = unix.EACCES
	case binary.NativeEndian.Uint16(address) != unix.AF_UNIX || len(name) == 0:
	case name[0] == 0:
		kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE) // without one, nothing matches
		err = madeInside(func(l listener) bool { return l.kind == kind && l.name == string(name) }, unix.EPERM)
	default:
		name, _, _ = bytes.Cut(name, []byte{0})
		var file int
		if file, err = unix.Open(caller.sees(string(name)), unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
			return err
		}
		defer unix.Close(file) //nolint:errcheck // nothing was written
		pinned := pathTo(file)
		address = append(address[:familySize], pinned...)
		if path, _ := os.Readlink(pinned); !s.opens(path) {
			err = madeInside(boundTo(file, caller), unix.EACCES)
		}
	}
	if err = cmp.Or(err, actAs(caller)); err != nil {
		return err
	}
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// closes reports whether a struct sockaddr names a closed port of this machine.
func (s supervisor) closes(address []byte) bool {
	var host net.IP
	switch family := binary.NativeEndian.Uint16(address); {
	case family == unix.AF_INET && len(address) >= 8:
		host = address[4:8]
	case family == unix.AF_INET6 && len(address) >= 24:
		host = address[8:24]
	}
	if host == nil || !slices.Contains(s.walls.Closed, binary.BigEndian.Uint16(address[2:])) {
		return false
	}
	own, err := net.InterfaceAddrs()
	return err != nil || host.IsLoopback() || host.IsUnspecified() || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(host)
	})
}

// sees returns a path by which this process finds what the thread would.
func (s status) sees(path string) string {
	home := fmt.Sprint("/proc/", s.thread)
	if rest, own := strings.CutPrefix(path, "/proc/self/"); own {
		return home + "/" + rest
	}
	if filepath.IsAbs(path) {
		return home + "/root" + path
	}
	return home + "/cwd/" + path
}

// opens reports whether the walls let a socket through.
func (s supervisor) opens(path string) bool {
	return slices.ContainsFunc(s.walls.Sockets, func(open string) bool { return fspath.Within(open, path) })
}

// actAs gives up root's rights, so that a server sees the caller's user. The thread ends with its goroutine.
func actAs(caller status) error {
	if os.Geteuid() != 0 {
		return nil
	}
	runtime.LockOSThread()
	const same = ^uintptr(0)
	err := dropCapabilities()
	_, _, ofGroup := unix.RawSyscall(unix.SYS_SETRESGID, same, uintptr(caller.gid), same)
	_, _, ofUser := unix.RawSyscall(unix.SYS_SETRESUID, same, uintptr(caller.uid), same)
	if errno := cmp.Or(ofGroup, ofUser); errno != 0 {
		return errno
	}
	// A change of user may make the process traceable again.
	return cmp.Or(err, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// substitute makes packet sockets in place of unix datagram sockets, which can send to any address
// without connecting. As a pair, or as a handle for ioctl, they serve alike.
func (s supervisor) substitute(r *referral) (value int64, err error) {
	flags := int(r.args[1])
	kind := unix.SOCK_SEQPACKET | unix.SOCK_CLOEXEC | flags&unix.SOCK_NONBLOCK
	if r.call == unix.SYS_SOCKET {
		fd, err := unix.Socket(unix.AF_UNIX, kind, 0)
		if err == nil {
			fd, err = s.handOver(r, fd, flags)
		}
		return int64(fd), err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err != nil {
		return 0, err
	}
	var numbers []byte
	for _, fd := range pair {
		theirs, failed := s.handOver(r, fd, flags)
		numbers, err = binary.NativeEndian.AppendUint32(numbers, uint32(theirs)), cmp.Or(err, failed)
	}
	if err != nil {
		return 0, err
	}
	return 0, transfer(r, r.args[3], numbers, unix.ProcessVMWritev)
}
