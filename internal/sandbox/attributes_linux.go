package sandbox

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Landlock does not guard a file's mode, owner, times or extended attributes. So the supervisor
// opens the file that a call names, sees where it lies, and changes that very file itself.

// naming is how a call's first arguments name its file.
type naming int

const (
	byPath naming = iota
	// byLink is a path whose last link is not followed.
	byLink
	byDescriptor
	// byBoth is a folder's descriptor and a path from there.
	byBoth
	// byEither is byBoth, or the descriptor alone if the path is null.
	byEither
)

// edit changes the file at a path.
type edit func(path string) error

// change describes a call.
type change struct {
	naming
	// read takes the arguments that follow the file's name.
	read func(r *referral, values []uint64) (edit, error)
	// flagsAt is the argument that holds AT_ flags, or 0.
	flagsAt int
}

var changes = func() map[int32]change {
	all := map[int32]change{
		unix.SYS_FCHMOD: {byDescriptor, newMode, 0}, unix.SYS_FCHMODAT: {byBoth, newMode, 0}, unix.SYS_FCHMODAT2: {byBoth, newMode, 3},
		unix.SYS_FCHOWN: {byDescriptor, newOwner, 0}, unix.SYS_FCHOWNAT: {byBoth, newOwner, 4},
		unix.SYS_UTIMENSAT: {byEither, newTimes(1), 3},
		unix.SYS_SETXATTR:  {byPath, newAttribute, 0}, unix.SYS_REMOVEXATTR: {byPath, noAttribute, 0},
		unix.SYS_LSETXATTR: {byLink, newAttribute, 0}, unix.SYS_LREMOVEXATTR: {byLink, noAttribute, 0},
		unix.SYS_FSETXATTR: {byDescriptor, newAttribute, 0}, unix.SYS_FREMOVEXATTR: {byDescriptor, noAttribute, 0},
	}
	if runtime.GOARCH == "amd64" {
		const chmod, chown, lchown, utime, utimes, futimesat = 90, 92, 94, 132, 235, 261
		maps.Copy(all, map[int32]change{
			chmod: {byPath, newMode, 0}, chown: {byPath, newOwner, 0}, lchown: {byLink, newOwner, 0},
			utime: {byPath, newTimes(0), 0}, utimes: {byPath, newTimes(1000), 0}, futimesat: {byEither, newTimes(1000), 0},
		})
	}
	return all
}()

func newMode(_ *referral, values []uint64) (edit, error) {
	return func(path string) error { return unix.Chmod(path, uint32(values[0])) }, nil
}

// newOwner need not translate the numbers, as a command cannot write the map of a user namespace.
func newOwner(_ *referral, values []uint64) (edit, error) {
	return func(path string) error { return unix.Chown(path, int(values[0]), int(values[1])) }, nil
}

// newTimes reads two times, each in seconds and a fraction of so many nanoseconds. With 0 they have no fraction.
func newTimes(unit int64) func(*referral, []uint64) (edit, error) {
	return func(r *referral, values []uint64) (edit, error) {
		var times []unix.Timespec // none means now
		if values[0] != 0 {
			size := 16
			if unit == 0 {
				size = 8
			}
			both, err := r.bytes(values[0], 2*size)
			if err != nil {
				return nil, err
			}
			for _, one := range [][]byte{both[:size], both[size:]} {
				seconds, fraction := binary.NativeEndian.Uint64(one), binary.NativeEndian.Uint64(one[size-8:])
				times = append(times, unix.Timespec{Sec: int64(seconds), Nsec: int64(fraction) * unit})
			}
		}
		return func(path string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, path, times, 0) }, nil
	}
}

func newAttribute(r *referral, values []uint64) (edit, error) {
	const largest = 64 << 10
	if values[2] > largest {
		return nil, unix.E2BIG
	}
	name, err := r.text(values[0])
	value, unread := r.bytes(values[1], int(values[2]))
	return func(path string) error { return unix.Setxattr(path, name, value, int(values[3])) }, cmp.Or(err, unread)
}

func noAttribute(r *referral, values []uint64) (edit, error) {
	name, err := r.text(values[0])
	return func(path string) error { return unix.Removexattr(path, name) }, err
}

// order is all that a call asks, copied out of the caller's reach.
type order struct {
	// from is open. It is the file itself if path is empty.
	from      int
	path      string
	openFlags int
	edit      edit
}

func (c change) order(r *referral) (o order, err error) {
	fd, values, flags := int32(unix.AT_FDCWD), r.args[:], uint32(0)
	if c.flagsAt > 0 {
		flags = uint32(r.args[c.flagsAt])
	}
	if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return o, unix.EINVAL
	}
	if c.naming == byLink || flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		o.openFlags = unix.O_NOFOLLOW
	}
	if c.naming >= byDescriptor {
		fd, values = int32(values[0]), values[1:]
	}
	named := c.naming != byDescriptor && (c.naming != byEither || values[0] != 0)
	if named {
		if o.path, err = r.text(values[0]); err == nil && o.path == "" && flags&unix.AT_EMPTY_PATH == 0 {
			err = unix.ENOENT
		}
	}
	if c.naming != byDescriptor {
		values = values[1:]
	}
	if err == nil {
		o.edit, err = c.read(r, values)
	}
	if err != nil {
		return o, err
	}
	from := fmt.Sprint("fd/", fd)
	if own, rest, ok := ownDescriptor(o.path); ok && (rest != "" || o.openFlags == 0) {
		from, o.path = "fd/"+own, rest
	} else if filepath.IsAbs(o.path) {
		from, o.path = "root", "."+o.path
	} else if named && fd == unix.AT_FDCWD {
		from = "cwd"
	}
	if o.from, err = unix.Open(r.proc(from), unix.O_PATH|unix.O_CLOEXEC, 0); errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	return o, err
}

// ownDescriptor takes apart a path that would lead the supervisor to a descriptor of its own, not the caller's.
func ownDescriptor(path string) (fd, rest string, ok bool) {
	for _, dir := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if after, ok := strings.CutPrefix(path, dir); ok {
			fd, rest, _ = strings.Cut(after, "/")
			return fd, strings.TrimLeft(rest, "/"), true
		}
	}
	stream, ok := map[string]string{"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2"}[path]
	return stream, "", ok
}

func (s supervisor) change(r *referral, c change) error {
	o, err := c.order(r)
	if errors.Is(err, unix.EACCES) { // in a container, root may look into another user's process only as that user
		err = r.withRights(func() (err error) { o, err = c.order(r); return err })
	}
	if err != nil {
		return err
	}
	defer unix.Close(o.from) //nolint:errcheck // nothing was written
	return r.withRights(func() (err error) {
		file := o.from
		if o.path != "" {
			if file, err = unix.Openat(o.from, o.path, unix.O_PATH|unix.O_CLOEXEC|o.openFlags, 0); err != nil {
				return err
			}
			defer unix.Close(file) //nolint:errcheck // nothing was written
		}
		if s.waits(r) != nil || !s.mayChange(r, file) {
			return unix.EACCES
		}
		return o.edit(pathTo(file))
	})
}

// pathTo leads to an open file wherever it has moved, and no further if that is a link.
func pathTo(file int) string { return "/proc/self/fd/" + strconv.Itoa(file) }

func (s supervisor) mayChange(r *referral, file int) bool {
	info, err := identify(file)
	buffer := make([]byte, unix.PathMax)
	n, unnamed := unix.Readlink(pathTo(file), buffer)
	if err != nil || unnamed != nil {
		return false
	}
	switch path, kind := string(buffer[:n]), info.Mode&unix.S_IFMT; {
	case !filepath.IsAbs(path):
		return kind == unix.S_IFIFO || kind == unix.S_IFSOCK
	case info.Nlink == 0: // such as a memfd
		return true
	case kind == unix.S_IFCHR && filepath.Dir(path) == terminals:
		return liesAt(path, info) && r.madeTerminal(filepath.Base(path))
	case (kind == unix.S_IFCHR || kind == unix.S_IFBLK) && r.call != unix.SYS_UTIMENSAT: // to write /dev/null is not to own it
		return false
	default:
		return s.walls.Throughout(path) == Write && liesAt(path, info)
	}
}

func identify(file int) (info unix.Statx_t, err error) {
	err = unix.Statx(file, "", unix.AT_EMPTY_PATH, unix.STATX_TYPE|unix.STATX_NLINK|unix.STATX_INO|unix.STATX_MNT_ID, &info)
	return info, err
}

// liesAt reports whether the path that the kernel gives for a file holds among this process's mounts.
// In a mount that a command has cloned, or in a container's, any file can seem to lie anywhere.
func liesAt(path string, file unix.Statx_t) bool {
	for at := path; ; at = filepath.Dir(at) { // upwards, as the file may have just been renamed
		how := unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
		if fd, err := unix.Openat2(unix.AT_FDCWD, at, &how); err == nil {
			found, err := identify(fd)
			_ = unix.Close(fd) // nothing was written
			same := at == path && found.Ino == file.Ino && found.Dev_major == file.Dev_major && found.Dev_minor == file.Dev_minor
			if err == nil && (same || found.Mnt_id == file.Mnt_id) {
				return true
			}
		}
		if at == "/" {
			return false
		}
	}
}
