// Package family finds and ends everything that a process started, however it
// detached itself and whether or not that process still lives.
//
// Parent, group and session all change when a job detaches. So the first
// process gets a mark that its descendants inherit.
package family

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const variable = "PIER_WORKER="

// Owner stands for one data folder, and so for each pier that has held it.
type Owner uint32

// OwnerOf returns the owner of that name.
func OwnerOf(name string) Owner {
	hash := fnv.New32()
	hash.Write([]byte(name))
	return Owner(hash.Sum32())
}

// NewMark returns the mark of a new family.
func (o Owner) NewMark() Mark { return 1<<62 | Mark(o)<<30 | rand.N[Mark](1<<30) }

// Owns reports whether the mark is one of the owner's.
func (o Owner) Owns(m Mark) bool { return m>>30 == 1<<32|Mark(o) }

// Mark identifies a family. Its bits are 01, 32 for the owner and 30 random ones.
type Mark uint64

// Is reports whether the marks are the same.
func (m Mark) Is(other Mark) bool { return m == other }

// Variable returns what to add to the first process's environment.
func (m Mark) Variable() string { return fmt.Sprint(variable, uint64(m)) }

// Inherited returns the mark of this process, or zero.
func Inherited() Mark { return markIn([]byte(strings.Join(os.Environ(), "\x00"))) }

// markIn finds the mark among NUL-separated variables.
func markIn(environ []byte) Mark {
	for pair := range strings.SplitSeq(string(environ), "\x00") {
		if value, ok := strings.CutPrefix(pair, variable); ok {
			mark, _ := strconv.ParseUint(value, 10, 64) // anything else is no mark
			return Mark(mark)
		}
	}
	return 0
}

// members maps each living process with a matching mark to its parent. A pier
// that its own agent restarted carries a mark, and does not count.
func members(match func(Mark) bool) map[int]int {
	parents := map[int]int{}
	for _, pid := range processes() {
		if pid == os.Getpid() || !slices.ContainsFunc(marks(pid), match) {
			continue
		}
		if parent, alive := parentOf(pid); alive {
			parents[pid] = parent
		}
	}
	return parents
}

// Members maps each living process of the family to its parent.
func (m Mark) Members() map[int]int { return members(m.Is) }

// End asks the processes with a matching mark to end, kills them after the
// grace, and returns once they are gone.
func End(match func(Mark) bool, grace time.Duration) error {
	return EndFound(func() []int { return slices.Collect(maps.Keys(members(match))) }, grace)
}

// EndFound is End for a part of a family. It calls find until that returns no process.
func EndFound(find func() []int, grace time.Duration) error {
	const killLimit = 5 * time.Second
	began, asked := time.Now(), map[int]bool{}
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		left, waited := find(), time.Since(began)
		if len(left) == 0 {
			return nil
		}
		for _, pid := range left {
			// A signal fails if its process has just ended. If not, the next round tells.
			switch {
			case waited > grace+killLimit:
				return fmt.Errorf("process %d, which an agent started, cannot be ended", pid)
			case waited >= grace:
				_ = syscall.Kill(pid, syscall.SIGKILL)
			case !asked[pid]:
				asked[pid] = true
				_ = syscall.Kill(pid, syscall.SIGTERM)
			}
		}
		time.Sleep(pause)
	}
}
