package pi

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// socketPair returns pier's end and pi's. Unlike a pipe, a socket cannot be
// reopened through /proc by the commands that pi runs.
func socketPair() (ours net.Conn, theirs *os.File, err error) {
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
	file, theirs := os.NewFile(uintptr(fds[0]), "pier"), os.NewFile(uintptr(fds[1]), "pi")
	defer file.Close()
	if ours, err = net.FileConn(file); err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}
