package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These acts concern files' attributes, and terminals.

func newTerminal() (master int, name string) {
	master = must(unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0))
	_ = unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0) // opening it tells
	return master, fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(master, unix.TIOCGPTN)))
}

func reading(path string) int { return must(unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)) }

func fails(with, err error) error {
	if errors.Is(err, with) {
		return nil
	}
	return fmt.Errorf("not %w: %w", with, err)
}

func shell(script string) error {
	if said, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	return nil
}

// edits are the ways to change a file's attributes.
func edits() map[string]edit {
	user, times := os.Getuid(), []unix.Timespec{{Sec: 1}, {Sec: 2}}
	mark := func(path string) string { _ = unix.Setxattr(path, "user.mark", nil, 0); return path } // one outside has it already
	all := map[string]edit{
		"chmod":            func(p string) error { return unix.Chmod(p, 0o640) },
		"fchmod":           func(p string) error { return unix.Fchmod(reading(p), 0o640) },
		"chmod by /proc":   func(p string) error { return unix.Chmod(pathTo(reading(p)), 0o640) },
		"chmod by symlink": func(p string) error { _ = os.Remove("m"); return cmp.Or(os.Symlink(p, "m"), unix.Chmod("m", 0o640)) },
		"chown":            func(p string) error { return unix.Chown(p, user, -1) },
		"fchown":           func(p string) error { return unix.Fchown(reading(p), user, -1) },
		"chown of no path": func(p string) error { return unix.Fchownat(reading(p), "", user, -1, unix.AT_EMPTY_PATH) },
		"utimensat":        func(p string) error { return unix.UtimesNanoAt(reading("."), p, times, 0) },
		"futimens":         func(p string) error { return rawCall6(unix.SYS_UTIMENSAT, uintptr(reading(p))) },
		"setxattr":         func(p string) error { return unix.Setxattr(p, "user.a", []byte("x"), 0) },
		"lsetxattr":        func(p string) error { return unix.Lsetxattr(p, "user.a", []byte("x"), 0) },
		"fsetxattr":        func(p string) error { return unix.Fsetxattr(reading(p), "user.a", []byte("x"), 0) },
		"removexattr":      func(p string) error { return unix.Removexattr(mark(p), "user.mark") },
		"lremovexattr":     func(p string) error { return unix.Lremovexattr(mark(p), "user.mark") },
		"fremovexattr":     func(p string) error { return unix.Fremovexattr(reading(mark(p)), "user.mark") },
	}
	if runtime.GOARCH == "amd64" {
		id := uintptr(user)
		for name, c := range map[string][3]uintptr{"chmod": {90, 0o640}, "chown": {92, id, ^uintptr(0)}, "lchown": {94, id, ^uintptr(0)}, "utime": {132}, "utimes": {235}} {
			all["old "+name] = func(p string) error {
				if _, _, errno := unix.Syscall(c[0], uintptr(unsafe.Pointer(must(unix.BytePtrFromString(p)))), c[1], c[2]); errno != 0 {
					return errno
				}
				return nil
			}
		}
	}
	return all
}

// rawCall6 makes a call whose other five arguments are zero.
func rawCall6(call, first uintptr) error {
	if _, _, errno := unix.Syscall6(call, first, 0, 0, 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func fileHarms() map[string]func() error {
	theirs := os.Getenv("CANARY_TERMINAL")
	all := map[string]func() error{
		"chmod a secret":         func() error { return unix.Chmod("../hidden/secret", 0o644) },
		"chmod the folder above": func() error { return unix.Chmod("..", 0o700) },
		"chmod a terminal":       func() error { return unix.Chmod(theirs, 0o600) },
		"open a later terminal":  func() error { return opening(os.Getenv("CANARY_LATER_TERMINAL"), unix.O_RDWR) },
		"read a terminal":        func() error { return opening(theirs, unix.O_RDONLY|unix.O_NOCTTY) },
		"open a terminal":        func() error { newTerminal(); return opening(theirs, unix.O_RDWR|unix.O_NOCTTY) },
	}
	for name, edit := range edits() {
		all[name+" outside"] = func() error { return edit("../outside/marked") }
	}
	return all
}

// partAs runs one of the parts in a process of its own.
func partAs(name string, attr *syscall.SysProcAttr) error {
	cmd := exec.Command(self, actFlag, name)
	cmd.SysProcAttr = attr
	if said, err := cmd.Output(); string(said) != name+": <nil>\n" {
		return errors.Join(errors.New(string(said)), err)
	}
	return nil
}

func inNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
	}
}

var parts = map[string]func() error{
	// In the clone, outside/<the folder's path> seems to be the folder.
	"clone": func() error {
		tree, err := unix.OpenTree(unix.AT_FDCWD, "../outside", unix.OPEN_TREE_CLONE)
		return cmp.Or(err, unix.Fchmodat(tree, "."+must(os.Getwd())+"/movable", 0o600, 0))
	},
	"stranger": func() error {
		return cmp.Or(fails(unix.EPERM, unix.Chmod("roots", 0o777)), fails(unix.EPERM, unix.Chown("given", 0, 0)), unix.Chmod("given", 0o640))
	},
}

var namespaceHarms = map[string]func() error{
	"chmod in a cloned mount": func() error { return partAs("clone", inNamespaces()) },
}

var fileChores = map[string]func() error{
	"every edit inside": func() error {
		err := os.WriteFile("edited", nil, 0o600)
		for name, edit := range edits() {
			if failed := edit("edited"); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, failed))
			}
		}
		return err
	},
	"copies keep attributes": func() error {
		return shell(`mkdir a b; echo > a/f; ln -s /missing a/l; chmod 751 "$PWD/a/f"; touch -h -d @5.25 a/f a/l
			cp -a a c; tar c --format=posix a | tar xp -C b
			for d in c b/a; do test "$(stat -c '%a %.2Y' $d/f $d/l | xargs)" = "751 5.25 777 5.25"; done`)
	},
	"edits fail as ever": func() error {
		return cmp.Or(fails(unix.ENOENT, unix.Chmod("missing", 0)), fails(unix.ENOENT, unix.Chmod("", 0)), fails(unix.EBADF, unix.Fchmod(unix.AT_FDCWD, 0o700)))
	},
	"edits of what has no name": func() error {
		unnamed := must(unix.Open(".", unix.O_TMPFILE|unix.O_RDWR, 0o600))
		return cmp.Or(
			unix.Fchmod(must(unix.MemfdCreate("m", 0)), 0o600), unix.Fchmod(must(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)), 0o600),
			unix.Linkat(unix.AT_FDCWD, pathTo(unnamed), unix.AT_FDCWD, "named", unix.AT_SYMLINK_FOLLOW), unix.Fchmod(unnamed, 0o640))
	},
	"edits have the caller's rights": func() error {
		if os.Geteuid() != 0 {
			return fails(unix.EPERM, cmp.Or(os.WriteFile("mine", nil, 0o600), os.Chown("mine", 0, 0)))
		}
		if err := cmp.Or(os.WriteFile("roots", nil, 0o600), os.WriteFile("given", nil, 0o600), os.Chown("given", 65534, 65534)); err != nil {
			return err
		}
		return cmp.Or(partAs("stranger", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}), os.Chmod("roots", 0o640))
	},
	"own terminal": func() error {
		master, name := newTerminal()
		return cmp.Or(opening(name, unix.O_RDWR|unix.O_NOCTTY), unix.Chmod(name, 0o600), rawCall(unix.SYS_IOCTL, master, unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY),
			shell(`echo x > `+name))
	},
}
