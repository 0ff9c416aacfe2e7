package cluster

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/polltest"
)

// shortLease makes faults quick. A busy machine may let it lapse unprovoked, which
// is just one fault more.
const shortLease = time.Second

// fault does harm to a node or the database, and mends it.
type fault struct {
	name string
	do   func(victim *node)
}

func faults(l *load, server *storetest.Server) []fault {
	t := l.t
	// The harm lasts until the others have removed the victim, and have carried on.
	pastTheLease := func(victim *node) {
		polltest.Until(t, "the victim's term ended", func() bool { return l.count(`nodes WHERE url = $1`, victim.url) == 0 })
		operations := l.operations.Load()
		polltest.Until(t, "the others served", func() bool { return l.operations.Load() > operations+4 })
	}
	return []fault{
		{"kill -9", func(victim *node) {
			_ = victim.end(syscall.SIGKILL) // it reports the signal
			check(t, victim.start())
		}},
		{"SIGSTOP past the lease", func(victim *node) {
			victim.signal(syscall.SIGSTOP)
			pastTheLease(victim)
			victim.signal(syscall.SIGCONT)
		}},
		{"connections reset", func(victim *node) { victim.link.Mend() }},
		{"connections silent past the lease", func(victim *node) {
			victim.link.Stall()
			pastTheLease(victim)
			victim.link.Mend()
		}},
		{"database crash", func(*node) { server.Crash(t)() }},
		{"orderly stop", func(victim *node) {
			check(t, victim.end(syscall.SIGTERM))
			check(t, victim.start())
		}},
	}
}

func setting(t *testing.T, name string, fallback int) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	if err != nil || value < 0 {
		t.Fatalf("%s must be a whole number", name)
	}
	return value
}

func TestFaultsLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	server, seed := storetest.NewServer(t), uint64(setting(t, "PIER_SOAK_SEED", 1))
	f := newFleet(t, server.Database(t), 3, shortLease).start()
	f.callWitness()
	l := startLoad(f, seed)
	random, kinds := rand.New(rand.NewPCG(seed, 0)), faults(l, server)
	total, tally, began := setting(t, "PIER_SOAK_FAULTS", len(kinds)), map[string]int{}, time.Now()
	for i := range total {
		if i%len(kinds) == 0 {
			random.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
		}
		// A client sends more than a few rows only as pi takes them.
		var victim *node
		enough := l.rows.Load() + 8 + random.Int64N(4)
		polltest.Until(t, "pi ran rows again", func() bool {
			if l.rows.Load() >= enough {
				victim = f.owner(l.working.Load().(string))
			}
			return victim != nil
		})
		kind := kinds[i%len(kinds)]
		tally[kind.name]++
		kind.do(victim)
	}
	l.stop()

	back := l.finish()
	lost, twice := l.checkTranscripts()
	acts, moves, usurped := f.checkOwners()
	if acts == 0 || total >= len(kinds) && moves == 0 {
		t.Errorf("the run proved nothing: pi acted %d times, and sessions moved %d times", acts, moves)
	}
	fmt.Fprintf(t.Output(), "%d faults in %v, seed %d: %v\n", total, time.Since(began).Round(time.Second), seed, tally)
	fmt.Fprintf(t.Output(), "%d rows run by pi: %d lost, %d twice, %d back in a queue that had looked empty\n", l.rows.Load(), lost, twice, back)
	fmt.Fprintf(t.Output(), "%d queue operations checked for linearizability\n", l.operations.Load())
	fmt.Fprintf(t.Output(), "%d changes of owner, %d model requests and tool calls: %d acts or writes without the lease\n", moves, acts, usurped)
}
