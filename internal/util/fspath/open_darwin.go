package fspath

import "golang.org/x/sys/unix"

func openResolved(path string, flags int) (fd int, err error) {
	return unix.Open(path, flags|unix.O_NOFOLLOW_ANY|unix.O_CLOEXEC, 0)
}
