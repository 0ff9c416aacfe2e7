package sandbox

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The verdicts of a filter.
const (
	allow  = unix.SECCOMP_RET_ALLOW
	refer  = unix.SECCOMP_RET_USER_NOTIF
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	// absent makes programs fall back on older calls.
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	// unsupported is what a file system without the feature says.
	unsupported = unix.SECCOMP_RET_ERRNO | uint32(unix.EOPNOTSUPP)
)

// Where the words of struct seccomp_data are.
const (
	callAt = 0
	archAt = 4
	argsAt = 16
)

// Numbers that package unix lacks, or has for one architecture only.
const (
	ioctlSetOwner = 0x8901 // FIOSETOWN
	amd64Open     = 2
	x32Bit        = 1 << 30
)

// rule gives its verdict if all its conditions hold. The first such rule decides.
type rule struct {
	verdict uint32
	when    []condition
}

type condition struct{ at, mask, value uint32 }

func on(call, verdict uint32, when ...condition) rule {
	return rule{verdict, append([]condition{{callAt, ^uint32(0), call}}, when...)}
}

// arg looks at the low half of an argument, which is all that the kernel takes of an int.
func arg(n, value uint32) condition { return argBits(n, ^uint32(0), value) }

func argBits(n, mask, value uint32) condition { return condition{argsAt + 8*n, mask, value} }

func highHalfZero(n uint32) condition { return condition{argsAt + 8*n + 4, ^uint32(0), 0} }

// filter is a list of rules for this architecture's calls, and one for a 32-bit program's, with the verdict on the rest of those.
type filter struct {
	rules, foreignRules []rule
	foreign             uint32
}

// guardedCalls holds one architecture's numbers of the calls that every filter guards.
type guardedCalls struct{ ioctl, keyctl, addKey, requestKey, prlimit uint32 }

var (
	nativeCalls = guardedCalls{unix.SYS_IOCTL, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_PRLIMIT64}
	// foreignCalls are a 32-bit program's. On x86-64, any program can make them.
	foreignCalls = map[string]guardedCalls{"amd64": {54, 288, 286, 287, 340}, "arm64": {54, 311, 309, 310, 369}}[runtime.GOARCH]
)

func (c guardedCalls) rules() []rule {
	rules := []rule{
		on(c.ioctl, refuse, arg(1, unix.TIOCSTI)),
		on(c.ioctl, refuse, arg(1, unix.TIOCLINUX)),
		on(c.keyctl, absent), on(c.addKey, absent), on(c.requestKey, absent),
		// A limit can end another process, or give it a family's mark.
		on(c.prlimit, allow, arg(0, 0)),
		on(c.prlimit, allow, arg(2, 0), highHalfZero(2)),
		on(c.prlimit, refuse),
		// It sets a file's flags by its path, even where the file is hidden. Newer calls have one number everywhere.
		on(unix.SYS_FILE_SETATTR, absent),
	}
	for _, request := range flagRequests {
		rules = append(rules, on(c.ioctl, unsupported, argBits(1, anySize, request)))
	}
	return rules
}

// anySize leaves out of an ioctl's number the size of its argument, which differs in a 32-bit program.
const anySize = 0xc000ffff

// flagRequests change a file that is only open for reading, so Landlock lets them pass. They are FS_IOC_SETFLAGS,
// FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, ext4's own number for that, and FS_IOC_ENABLE_VERITY, which is for good.
var flagRequests = []uint32{0x40006602, 0x40005820, 0x40007602, 0x40006604, 0x40006685}

// filterFor covers what that version of Landlock leaves open.
func filterFor(m means) filter {
	f := filter{foreign: allow, rules: nativeCalls.rules(), foreignRules: foreignCalls.rules()}
	if m.Signals || m.Sockets || m.ABI < abiTruncate {
		// A 32-bit program's calls would go round the rules below.
		f.foreign = unix.SECCOMP_RET_KILL_PROCESS
	}
	if m.supervised() || m.ABI < abiTruncate {
		f.rules = append(f.rules, on(unix.SYS_IO_URING_SETUP, absent)) // no filter sees a ring's operations
	}
	if m.Files {
		f.rules, f.foreignRules = append(f.rules, fileRules()...), append(f.foreignRules, foreignFileRules()...)
	}
	if m.ABI < abiTruncate {
		f.rules = append(f.rules, truncationRules()...)
	}
	if m.Signals {
		f.rules = append(f.rules,
			// Go preempts with this, also from the confined thread while the supervisor is held still.
			on(unix.SYS_TGKILL, allow, arg(2, uint32(unix.SIGURG))),
			on(unix.SYS_KILL, allow, arg(1, 0)),
			on(unix.SYS_KILL, refer), on(unix.SYS_TKILL, refer), on(unix.SYS_TGKILL, refer),
			on(unix.SYS_RT_SIGQUEUEINFO, refer), on(unix.SYS_RT_TGSIGQUEUEINFO, refer),
			on(unix.SYS_FCNTL, refer, arg(1, unix.F_SETOWN)),
			// These name their target in a way that could change after a check.
			on(unix.SYS_PIDFD_SEND_SIGNAL, absent),
			on(unix.SYS_FCNTL, refuse, arg(1, unix.F_SETOWN_EX)),
			on(unix.SYS_IOCTL, refuse, arg(1, ioctlSetOwner)), on(unix.SYS_IOCTL, refuse, arg(1, unix.SIOCSPGRP)),
		)
	}
	if m.Sockets || m.Ports {
		f.rules = append(f.rules, on(unix.SYS_CONNECT, refer))
	}
	if m.Ports {
		f.rules, f.foreignRules = append(f.rules, fastOpenRules()...), append(f.foreignRules, foreignSocketRules()...)
	}
	if m.Sockets {
		for _, kind := range []uint32{unix.SOCK_DGRAM, unix.SOCK_RAW} {
			datagrams := []condition{arg(0, unix.AF_UNIX), argBits(1, 0xf, kind)}
			f.rules = append(f.rules, on(unix.SYS_SOCKET, refer, datagrams...), on(unix.SYS_SOCKETPAIR, refer, datagrams...))
		}
	}
	return f
}

// fastOpenRules refuse TCP's way to connect by sending, as a kernel does that has it turned off.
func fastOpenRules() []rule {
	in := func(n uint32) condition { return argBits(n, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN) }
	return []rule{on(unix.SYS_SENDTO, unsupported, in(3)), on(unix.SYS_SENDMSG, unsupported, in(2)), on(unix.SYS_SENDMMSG, unsupported, in(3))}
}

// foreignSocketRules let a 32-bit program connect nowhere. They name socketcall, connect, sendto, sendmsg and sendmmsg.
func foreignSocketRules() (rules []rule) {
	for _, call := range map[string][]uint32{"amd64": {102, 362, 369, 370, 345}, "arm64": {102, 283, 290, 296, 374}}[runtime.GOARCH] {
		rules = append(rules, on(call, refuse))
	}
	return rules
}

// fileRules refer changes of attributes, and the ways in which programs open a terminal that they have made.
func fileRules() []rule {
	rules := []rule{on(unix.SYS_SETXATTRAT, absent), on(unix.SYS_REMOVEXATTRAT, absent), on(unix.SYS_IOCTL, refer, arg(1, unix.TIOCGPTPEER))}
	for _, call := range slices.Sorted(maps.Keys(changes)) {
		rules = append(rules, on(uint32(call), refer))
	}
	// Few other opens have these flags.
	const mask = unix.O_ACCMODE | unix.O_CREAT
	for _, flags := range [][2]uint32{{mask | unix.O_NOCTTY, unix.O_RDWR | unix.O_NOCTTY}, {mask | unix.O_CLOEXEC, unix.O_RDWR}} {
		rules = append(rules, on(unix.SYS_OPENAT, refer, argBits(2, flags[0], flags[1])))
		if runtime.GOARCH == "amd64" {
			rules = append(rules, on(amd64Open, refer, argBits(1, flags[0], flags[1])))
		}
	}
	return rules
}

// foreignFileRules let a 32-bit program change no attributes anywhere, as the supervisor does not read its calls.
func foreignFileRules() []rule {
	rules := []rule{on(unix.SYS_IO_URING_SETUP, absent)}
	for _, call := range slices.Concat(
		[]uint32{15, 94, unix.SYS_FCHMODAT2}, // modes
		[]uint32{16, 95, 182, 198, 207, 212}, // owners
		[]uint32{30, 412},                    // times
		[]uint32{226, 227, 228, 235, 236, 237, unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT},
		// utimes, fchownat, futimesat, fchmodat and utimensat
		map[string][]uint32{"amd64": {271, 298, 299, 306, 320}, "arm64": {269, 325, 326, 333, 348}}[runtime.GOARCH],
	) {
		rules = append(rules, on(call, refuse))
	}
	return rules
}

// truncationRules leave only the ways to truncate a file that open it for writing, which Landlock judges.
func truncationRules() []rule {
	rules := []rule{on(unix.SYS_TRUNCATE, refuse), on(unix.SYS_OPENAT2, absent)}
	for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
		const mask = unix.O_ACCMODE | unix.O_TRUNC
		rules = append(rules, on(unix.SYS_OPENAT, refuse, argBits(2, mask, mode|unix.O_TRUNC)))
		if runtime.GOARCH == "amd64" {
			rules = append(rules, on(amd64Open, refuse, argBits(1, mask, mode|unix.O_TRUNC)))
		}
	}
	return rules
}

const (
	load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	and     = unix.BPF_ALU | unix.BPF_AND | unix.BPF_K
	ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	give    = unix.BPF_RET | unix.BPF_K
)

func (f filter) compile(arch uint32) []unix.SockFilter {
	foreign, x32 := compile(f.foreignRules, f.foreign), rule{absent, []condition{{callAt, x32Bit | 1<<31, x32Bit}}}
	choice := []unix.SockFilter{{Code: load, K: archAt}, {Code: ifEqual, K: arch, Jt: uint8(len(foreign))}}
	return slices.Concat(choice, foreign, compile(append([]rule{x32}, f.rules...), allow))
}

func compile(rules []rule, otherwise uint32) (code []unix.SockFilter) {
	for _, r := range rules {
		for i, c := range r.when {
			toNextRule := uint8(3*(len(r.when)-1-i) + 1)
			code = append(code, unix.SockFilter{Code: load, K: c.at}, unix.SockFilter{Code: and, K: c.mask},
				unix.SockFilter{Code: ifEqual, K: c.value, Jf: toNextRule})
		}
		code = append(code, unix.SockFilter{Code: give, K: r.verdict})
	}
	return append(code, unix.SockFilter{Code: give, K: otherwise})
}

// install filters the calling thread. If asked to, it returns the descriptor on which referred calls arrive.
func install(f filter, listen bool) (listener int, err error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return 0, fmt.Errorf("pier has no seccomp filter for %s", runtime.GOARCH)
	}
	var flags uintptr
	if listen { // a call that the supervisor has begun must not be interrupted and made again
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	code := f.compile(arch)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return int(fd), nil
}
