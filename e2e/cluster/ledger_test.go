package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// A ledger is a session whose rows are all held, so that only its clients change
// it. An operation adds a text and gives the row's id, or is takeAll and gives the
// texts that it took.
const takeAll = ""

type ledgerState struct {
	added int
	texts string
}

var ledgerModel = porcupine.Model{
	Init: func() any { return ledgerState{} },
	Step: func(state, input, output any) (bool, any) {
		s := state.(ledgerState)
		if input == takeAll {
			return output == s.texts, ledgerState{added: s.added}
		}
		s = ledgerState{s.added + 1, strings.TrimSpace(s.texts + " " + input.(string))}
		return output == fmt.Sprint("follow-up-", s.added), s
	},
}

func TestLedgerModelRefusesLossAndRepetition(t *testing.T) {
	for taken, want := range map[string]bool{"a b": true, "b": false, "a a b": false, "b a": false} {
		history := []porcupine.Operation{
			{Input: "a", Output: "follow-up-1", Call: 0, Return: 1},
			{Input: "b", Output: "follow-up-2", Call: 2, Return: 3},
			{Input: takeAll, Output: taken, Call: 4, Return: 5},
		}
		if got := porcupine.CheckOperations(ledgerModel, history); got != want {
			t.Errorf("taking %q: linearizable is %v", taken, got)
		}
	}
}

// keepLedger has several clients race on a new session, and checks their history.
func (l *load) keepLedger(random *rand.Rand) error {
	const clients, operations = 4, 30
	id, err := l.create()
	if err != nil {
		return err
	}
	began := time.Now()
	histories, failures := make([][]porcupine.Operation, clients), make([]error, clients)
	operate := func(c int, text string) {
		op := porcupine.Operation{ClientId: c, Input: text, Call: int64(time.Since(began))}
		op.Output, failures[c] = insist(l.fleet, func(ctx context.Context, n *node, key string) (string, error) {
			return n.operateLedger(ctx, id, key, text)
		})
		op.Return = int64(time.Since(began))
		histories[c] = append(histories[c], op)
		l.operations.Add(1)
	}
	var racing sync.WaitGroup
	for c := range clients {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		racing.Go(func() {
			for i := 0; i < operations && failures[c] == nil; i++ {
				time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond) // leaves the cores to pi
				if random.IntN(6) == 0 {
					operate(c, takeAll)
				} else {
					operate(c, fmt.Sprint(c, "-", i))
				}
			}
		})
	}
	if racing.Wait(); errors.Join(failures...) == nil {
		operate(0, takeAll)
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("ledger %s: %w", id, err)
	}
	if history := slices.Concat(histories...); !porcupine.CheckOperations(ledgerModel, history) {
		return fmt.Errorf("the history of ledger %s is not linearizable: %v", id, history)
	}
	return nil
}

func (n *node) operateLedger(ctx context.Context, id, key, text string) (string, error) {
	if text == takeAll {
		taken, err := n.ClearQueue(ctx, id)
		return strings.Join(taken.FollowUp, " "), err
	}
	reply, err := n.Do(ctx, id, queue.Request{RequestID: key, Operation: hold(text)})
	return reply.RowID, err
}

// hold adds a row that does not run.
func hold(text string) queue.Operation {
	return queue.Operation{Type: "enqueue", Lane: queue.FollowUp, Text: text, Paused: new(true)}
}

func (l *load) create() (string, error) {
	return insist(l.fleet, func(ctx context.Context, n *node, _ string) (string, error) {
		return n.Create(ctx, client.NewSession{Cwd: l.cwd, Mode: "open"})
	})
}
