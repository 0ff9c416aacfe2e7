package fspath

import (
	"errors"

	"golang.org/x/sys/unix"
)

func openResolved(path string, flags int) (fd int, err error) {
	flags |= unix.O_NOFOLLOW | unix.O_CLOEXEC
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		fd, err = unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS})
	}
	// Linux before 5.6 lacks the call, and old containers refuse it. Then only the last step is guarded.
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return unix.Open(path, flags, 0)
	}
	return fd, err
}
