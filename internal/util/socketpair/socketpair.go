// Package socketpair connects a process to one that it starts.
package socketpair

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// New returns both ends of a stream. Unlike a pipe, it cannot be opened again through /proc.
func New() (ours *net.UnixConn, theirs *os.File, err error) {
	// The lock keeps a concurrent fork from inheriting the descriptors.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs = os.NewFile(uintptr(fds[1]), "theirs")
	if ours, err = Adopt(fds[0]); err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// Adopt takes over the descriptor of one end.
func Adopt(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "ours")
	defer file.Close()
	conn, err := net.FileConn(file)
	end, _ := conn.(*net.UnixConn)
	return end, err
}
