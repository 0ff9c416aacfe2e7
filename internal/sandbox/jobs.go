package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/util/family"
)

// Job is a tree of processes that runs on by itself, after the call that began it.
type Job struct {
	// PID, Command and Started are those of the process at its top. It chose the command's text itself.
	PID     int
	Command string
	Started time.Time
	// Members are the processes of the whole tree.
	Members []int
}

// ErrNoJob refuses to end a process that is not at the top of one of the session's jobs.
var ErrNoJob = errors.New("the session has no such job")

// clockTick is how much too early the system may date the start of a process.
const clockTick = 20 * time.Millisecond

// ledger holds what a Keeper needs, beside its wardens, to find jobs.
type ledger struct {
	// calls holds each *call under way.
	calls sync.Map
	// adopted maps a family.Mark to its adoption.
	adopted sync.Map
	// afterEnding maps each function of AfterEnding to its session.
	afterEnding sync.Map

	holding sync.Mutex
	// held counts the holds on each process.
	held map[int]int
}

type call struct {
	session string
	began   time.Time
}

type adoption struct {
	session string
	first   int
}

// begin notes a call, until end is called.
func (l *ledger) begin(session string) (end func()) {
	c := &call{session, time.Now()}
	l.calls.Store(c, nil)
	return func() { l.calls.Delete(c) }
}

// callingAt reports whether a call that is still under way had begun by then.
func (l *ledger) callingAt(session string, moment time.Time) bool {
	for key := range l.calls.Range {
		if c := key.(*call); c.session == session && c.began.Before(moment.Add(clockTick)) {
			return true
		}
	}
	return false
}

// Adopt gives a session the jobs of a family that no warden began, such as a pi's with extensions.
// What hangs from its first process, such as an MCP server, is no job for as long as that lives.
func (k *Keeper) Adopt(session string, mark family.Mark, first int) {
	k.ledger.adopted.Store(mark, adoption{session, first})
}

// Forget undoes the adoption of a family, if nothing is left of it.
func (k *Keeper) Forget(mark family.Mark) {
	if _, adopted := k.ledger.adopted.Load(mark); adopted && len(mark.Members()) == 0 {
		k.ledger.adopted.Delete(mark)
	}
}

// tree is a process with its descendants.
type tree struct {
	top     int
	members []int
	isJob   bool
	// warden is zero in an adopted family, of which it is not known what is confined.
	warden   int
	confined bool
}

// forest splits processes, given with their parents, into trees. The warden is in none.
func forest(parents map[int]int, warden int) (trees []tree) {
	children := map[int][]int{}
	for pid, parent := range parents {
		if _, related := parents[parent]; related && parent != warden {
			children[parent] = append(children[parent], pid)
		} else if pid != warden {
			trees = append(trees, tree{top: pid, members: []int{pid}})
		}
	}
	for i := range trees {
		for t, next := &trees[i], 0; next < len(t.members); next++ {
			t.members = append(t.members, children[t.members[next]]...)
		}
	}
	return trees
}

// trees returns all that runs for a session, and nothing that lacks one of its marks.
func (k *Keeper) trees(session string) (trees []tree) {
	k.mu.Lock()
	wardens := maps.Clone(k.wardens)
	k.mu.Unlock()
	for at, w := range wardens {
		if at.session != session {
			continue
		}
		parents := w.mark.Members()
		for _, t := range forest(parents, w.pid) {
			// A call's shell is the warden's child, and leads a process session. So may an orphan that
			// fell to the warden, but one that is older than every call under way belongs to none.
			leader, _ := unix.Getsid(t.top) // fails if it has just ended
			t.warden, t.confined = w.pid, at.walls != "null"
			t.isJob = parents[leader] != w.pid || !k.ledger.callingAt(session, family.Started(leader))
			trees = append(trees, t)
		}
	}
	for mark, value := range k.ledger.adopted.Range {
		if a := value.(adoption); a.session == session {
			for _, t := range forest(mark.(family.Mark).Members(), 0) {
				t.isJob = t.top != a.first
				trees = append(trees, t)
			}
		}
	}
	return trees
}

// Jobs returns a session's jobs, oldest first.
func (k *Keeper) Jobs(session string) (jobs []Job) {
	for _, t := range k.trees(session) {
		if started := family.Started(t.top); t.isJob && !started.IsZero() {
			jobs = append(jobs, Job{t.top, strings.Join(family.Arguments(t.top), " "), started.Round(clockTick), t.members})
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Or(a.Started.Compare(b.Started), a.PID-b.PID) })
	return jobs
}

// HasJobs reports whether the session's commands have left any. Where none can have, it does not search the machine.
func (k *Keeper) HasJobs(session string) bool {
	lingers := false
	k.mu.Lock()
	for at, w := range k.wardens {
		lingers = lingers || at.session == session && w.lingers.Load()
	}
	k.mu.Unlock()
	return lingers && len(k.Jobs(session)) > 0
}

// EndJob ends one of a session's jobs, and returns once it is gone.
func (k *Keeper) EndJob(session string, pid int) error {
	found, err := k.endJobs(session, func(top int) bool { return top == pid })
	if !found {
		return ErrNoJob
	}
	return err
}

// EndJobs ends them all. Unlike End, it spares the calls under way.
func (k *Keeper) EndJobs(session string) error {
	_, err := k.endJobs(session, func(int) bool { return true })
	return err
}

func (k *Keeper) endJobs(session string, chosen func(top int) bool) (found bool, err error) {
	defer k.ledger.ended(func(other string) bool { return other == session })
	doomed := map[int]bool{} // a tree falls apart as it ends
	err = family.EndFound(func() (left []int) {
		for _, t := range k.trees(session) {
			if t.isJob && chosen(t.top) || doomed[t.top] {
				left = append(left, t.members...)
			}
		}
		for _, pid := range left {
			doomed[pid] = true
		}
		return left
	}, jobGrace)
	return len(doomed) > 0, err
}

// Hold stops a session's confined jobs until release is called. Holds may overlap.
// Others go on, as git may need them: its ssh connection, or the daemon that keeps its login.
func (k *Keeper) Hold(session string) (release func()) {
	l := &k.ledger
	l.holding.Lock()
	defer l.holding.Unlock()
	if l.held == nil {
		l.held = map[int]int{}
	}
	const rounds = 20 // a process may have had a child before it was stopped
	var stopped []int
	for round, before := 0, -1; round < rounds && len(stopped) > before; round++ {
		before = len(stopped)
		for _, t := range k.trees(session) {
			for _, pid := range t.members {
				if t.isJob && t.confined && !slices.Contains(stopped, pid) {
					_ = unix.Kill(pid, unix.SIGSTOP) // it may have just ended
					stopped = append(stopped, pid)
					l.held[pid]++
				}
			}
		}
	}
	return sync.OnceFunc(func() {
		l.holding.Lock()
		defer l.holding.Unlock()
		for _, pid := range slices.Backward(stopped) { // so no parent finds its child stopped
			if l.held[pid]--; l.held[pid] == 0 {
				delete(l.held, pid)
				_ = unix.Kill(pid, unix.SIGCONT)
			}
		}
	})
}

// Clocks holds the CPU time of some processes at one moment. If it is nil, nothing is known of them.
type Clocks map[int]time.Duration

// Stand reports whether none of them has run since. So none has written, or started another.
// A process that has only just woken shows after ClockLag.
func (c Clocks) Stand() bool {
	for pid, then := range c {
		if now, known := family.CPUTime(pid); !known || now != then {
			return false
		}
	}
	return c != nil
}

// ClockLag is how late a process's CPU time may be counted.
const ClockLag = clockTick

// Clocks reads the CPU time of every process that a session may have in the sandbox, and reports whether there is any.
func (k *Keeper) Clocks(session string) (c Clocks, running bool) {
	find := func() (pids []int) {
		for _, t := range k.trees(session) {
			if t.confined { // its warden runs whenever an orphan ends, however briefly that lived
				pids = append(append(pids, t.warden), t.members...)
			} else if t.warden == 0 && t.isJob {
				pids = append(pids, t.members...)
			}
		}
		slices.Sort(pids)
		return pids
	}
	c, pids := Clocks{}, find()
	for _, pid := range pids {
		c[pid], _ = family.CPUTime(pid) // if it has ended, Stand reports false
	}
	if !slices.Equal(pids, find()) {
		return nil, true
	}
	return c, len(pids) > 0
}

// AfterEnding has do called whenever the keeper has ended some of a session's processes, until stop is called.
func (k *Keeper) AfterEnding(session string, do func()) (stop func()) {
	k.ledger.afterEnding.Store(&do, session)
	return func() { k.ledger.afterEnding.Delete(&do) }
}

func (l *ledger) ended(of func(session string) bool) {
	for do, session := range l.afterEnding.Range {
		if of(session.(string)) {
			(*do.(*func()))()
		}
	}
}
