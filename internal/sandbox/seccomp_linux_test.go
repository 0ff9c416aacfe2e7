package sandbox

import (
	"testing"

	"golang.org/x/sys/unix"
)

// verdictOf runs a filter's program on a call, as the kernel would.
func verdictOf(code []unix.SockFilter, arch, call uint32, args ...uint32) uint32 {
	data := map[uint32]uint32{callAt: call, archAt: arch}
	for i, value := range args {
		data[argsAt+8*uint32(i)] = value
	}
	var held uint32
	for at := 0; ; at++ {
		switch step := code[at]; {
		case step.Code == load:
			held = data[step.K]
		case step.Code == and:
			held &= step.K
		case step.Code == give:
			return step.K
		case held == step.K:
			at += int(step.Jt)
		default:
			at += int(step.Jf)
		}
	}
}

func TestEveryFilterGuardsTheCallsOfBothArchitectures(t *testing.T) {
	const native, foreign, otherProcess, address = 1, 2, 7, 4096
	for version := abiOldest; version <= abiSockets; version++ {
		for _, m := range candidatesAt(version) {
			f := filterFor(m)
			code := f.compile(native)
			for arch, c := range map[uint32]guardedCalls{native: nativeCalls, foreign: foreignCalls} {
				for _, call := range [][]uint32{
					{c.ioctl, 0, unix.TIOCSTI}, {c.keyctl}, {c.addKey}, {c.requestKey}, {c.prlimit, otherProcess, 0, address}, {unix.SYS_FILE_SETATTR},
				} {
					if got := verdictOf(code, arch, call[0], call[1:]...); got != refuse && got != absent {
						t.Errorf("%+v: the call %v of architecture %d gets %#x", m, call, arch, got)
					}
				}
			}
			if own, others := verdictOf(code, native, unix.SYS_GETPID), verdictOf(code, foreign, 20); own != allow || others != f.foreign {
				t.Errorf("%+v: getpid gets %#x and %#x", m, own, others)
			}
		}
	}
}
