package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// This file looks into the thread that made a call, through /proc: containers refuse the other ways.

// canLookIntoCallers says what keeps a supervisor from doing so here.
func canLookIntoCallers() error {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // without Yama, nothing forbids it
	if len(scope) > 0 && scope[0] >= '2' {
		return errors.New("a process may not look into its children")
	}
	return nil
}

func (r *referral) proc(name string) string {
	return "/proc/" + strconv.Itoa(int(r.thread)) + "/" + name
}

// readInto fills as much of a buffer as the caller's memory holds from an address on.
func (r *referral) readInto(buffer []byte, at uint64) ([]byte, error) {
	memory, err := unix.Open(r.proc("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(memory)                      //nolint:errcheck // nothing was written
	n, _ := unix.Pread(memory, buffer, int64(at)) // a failure shows as too few bytes
	return buffer[:max(n, 0)], nil
}

func (r *referral) bytes(at uint64, size int) ([]byte, error) {
	data, err := r.readInto(make([]byte, size), at)
	if err == nil && len(data) < size {
		err = unix.EFAULT
	}
	return data, err
}

func (r *referral) text(at uint64) (string, error) {
	data, err := r.readInto(make([]byte, unix.PathMax), at)
	switch text, _, ends := bytes.Cut(data, []byte{0}); {
	case ends || err != nil:
		return string(text), err
	case len(data) == unix.PathMax:
		return "", unix.ENAMETOOLONG
	}
	return "", unix.EFAULT
}

var userNamespace = sync.OnceValue(func() string {
	name, _ := os.Readlink("/proc/self/ns/user") // a kernel may have none
	return name
})

// inOwnNamespace reports whether the caller has made a user namespace. Its capabilities then hold only there.
func (r *referral) inOwnNamespace() bool {
	name, err := os.Readlink(r.proc("ns/user"))
	return err == nil && name != userNamespace()
}

// rights are what a thread's access to files depends on.
type rights struct {
	user, group  int
	groups       []int
	capabilities uint32
}

func rightsIn(statusFile string) (rights, error) {
	const forFiles = 3 // the id for files comes after the real, the effective and the saved one
	fd, err := unix.Open(statusFile, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return rights{}, err
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written
	text := make([]byte, 8<<10)
	n, err := unix.Read(fd, text)
	text = text[:max(n, 0)]
	effective, cut := strconv.ParseUint(strings.Join(field(text, "CapEff"), ""), 16, 64)
	has := rights{user: numberIn(text, "Uid", forFiles), group: numberIn(text, "Gid", forFiles), capabilities: uint32(effective)}
	for _, word := range field(text, "Groups") {
		group, _ := strconv.Atoi(word) // the kernel wrote it
		has.groups = append(has.groups, group)
	}
	return has, cmp.Or(err, cut)
}

// ownRights must first be asked on a thread that has them all.
var ownRights = sync.OnceValues(func() (rights, error) { return rightsIn("/proc/thread-self/status") })

// withRights does something with the caller's access to files.
func (r *referral) withRights(do func() error) error {
	own, err := ownRights()
	if err != nil {
		return err
	}
	if own.capabilities == 0 { // then no command can have become anyone else
		return do()
	}
	theirs, err := rightsIn(r.proc("status"))
	if err != nil {
		return err
	}
	if r.inOwnNamespace() {
		theirs.capabilities = 0
	}
	theirs.capabilities |= 1 << unix.CAP_SYS_PTRACE // a process may always look into itself
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err = theirs.replace(own); err == nil {
		err = do()
	}
	return cmp.Or(err, own.replace(theirs))
}

// replace gives the calling thread these rights in place of those that it has.
func (to rights) replace(from rights) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var has [2]unix.CapUserData
	if err := unix.Capget(&header, &has[0]); err != nil {
		return err
	}
	use := func(capabilities uint32) error {
		has[0].Effective = capabilities & has[0].Permitted
		return unix.Capset(&header, &has[0])
	}
	var err error
	if to.user != from.user || to.group != from.group || !slices.Equal(to.groups, from.groups) {
		// A change of user may make the process traceable again, so that is forbidden anew.
		err = cmp.Or(use(^uint32(0)), unix.Setgroups(to.groups), unix.Setfsgid(to.group), unix.Setfsuid(to.user), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	}
	return cmp.Or(err, use(to.capabilities))
}
