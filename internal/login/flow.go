package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
)

// mostNotices bounds what a flow can pile up. The first are kept, as they have the link.
const mostNotices = 20

// flow is one login.
type flow struct {
	id, requestID string
	// ctx ends at the deadline, or when the flow is cancelled.
	ctx    context.Context
	cancel context.CancelFunc
	over   chan struct{}

	mu       sync.Mutex
	login    client.Login  // without its prompt
	changed  chan struct{} // closed and replaced with each revision
	open     []*question   // the first is shown
	answered []string      // the ids of the requests that gave an answer
	// typed has every text that was given, since an extension asks even for a token as plain text. masked has those known to be secret.
	typed, masked secrets
}

type question struct {
	client.LoginPrompt
	hook *pi.Hook
}

func newFlow(requestID, node, provider string, limit time.Duration) *flow {
	f := &flow{id: rand.Text(), requestID: requestID, over: make(chan struct{}), changed: make(chan struct{})}
	f.login = client.Login{ID: f.id, Node: node, Provider: provider, State: client.LoginRunning, Revision: 1, ExpiresAt: time.Now().Add(limit)}
	f.ctx, f.cancel = context.WithTimeoutCause(context.Background(), limit, fmt.Errorf("the login was not finished within %s (deadlines.loginMs)", limit))
	return f
}

// stop returns once the flow, if there is one, is over.
func (f *flow) stop() {
	if f != nil {
		f.cancel()
		<-f.over
	}
}

// change makes a revision, unless the flow is over.
func (f *flow) change(apply func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.login.State == client.LoginRunning {
		apply()
		f.revise()
	}
}

// revise is called with the lock held.
func (f *flow) revise() {
	f.login.Revision++
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *flow) finish(err error) {
	f.change(func() {
		switch {
		case err == nil:
			f.login.State = client.LoginDone
		case errors.Is(f.ctx.Err(), context.Canceled):
			f.login.State = client.LoginCancelled
		default:
			f.login.State, f.login.Error = client.LoginFailed, f.typed.hideInError(err.Error())
		}
		f.login.Notices, f.open, f.typed, f.masked = nil, nil, nil, nil
	})
	f.cancel()
	close(f.over)
}

func (f *flow) view() client.Login {
	login, _ := f.watch()
	return login
}

func (f *flow) watch() (_ client.Login, changed <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	login := f.login
	if login.Notices = slices.Clone(login.Notices); len(f.open) > 0 {
		login.Prompt = &f.open[0].LoginPrompt
	}
	return login, f.changed
}

func (f *flow) await(ctx context.Context, after int) client.Login {
	login, changed := f.watch()
	if login.Revision > after || login.State != client.LoginRunning {
		return login
	}
	select {
	case <-changed:
	case <-ctx.Done():
	}
	return f.view()
}

// hear is the listener of the flow's pi.
func (f *flow) hear(e pi.Event) {
	switch hook := e.Hook; {
	case hook == nil:
	case hook.Kind == pi.HookLoginNotice:
		f.change(func() { f.show(noticeOf(hook.Input, f.masked)) })
		hook.Release()
	case hook.Kind == pi.HookLoginPrompt:
		q := &question{hook: hook}
		f.change(func() { q.LoginPrompt, f.open = promptOf(hook.Input, f.masked), append(f.open, q) })
		context.AfterFunc(hook.Context(), func() { f.change(func() { f.withdraw(q) }) })
	case hook.ConcernsTools():
		hook.Block("This pi only logs in, so no tool may run.")
	default: // an extension has begun a run
		hook.Halt()
	}
}

// show adds a notice. Progress gives way to whatever follows it. The lock is held.
func (f *flow) show(notice client.LoginNotice) {
	kept := slices.DeleteFunc(f.login.Notices, func(n client.LoginNotice) bool { return n.Type == "progress" })
	f.login.Notices = slices.Concat(kept[:min(len(kept), mostNotices-1)], []client.LoginNotice{notice})
}

// withdraw is called with the lock held.
func (f *flow) withdraw(q *question) {
	f.open = slices.DeleteFunc(f.open, func(other *question) bool { return other == q })
}

func (f *flow) answer(requestID string, answer client.LoginAnswer) error {
	value := strings.TrimSpace(answer.Value)
	q, err := f.take(requestID, answer.PromptID, value)
	if q != nil {
		q.hook.Result(value, false)
	}
	return err
}

// take closes the question that a value answers. For a repeat there is none.
func (f *flow) take(requestID, promptID, value string) (*question, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	receipt := promptID + requestID
	if requestID != "" && slices.Contains(f.answered, receipt) {
		return nil, nil
	}
	if len(f.open) == 0 || f.open[0].ID != promptID {
		return nil, ErrNotAsked
	}
	q := f.open[0]
	if err := check(q.LoginPrompt, value); err != nil {
		return nil, err
	}
	if q.Type != "select" {
		f.typed = append(f.typed, value)
	}
	if q.Type == "secret" || q.Type == "manual_code" {
		f.masked = append(f.masked, value)
	}
	f.answered = append(f.answered, receipt)
	f.withdraw(q)
	f.revise()
	return q, nil
}

// check never quotes the value.
func check(prompt client.LoginPrompt, value string) error {
	if prompt.Type == "select" && !slices.ContainsFunc(prompt.Options, func(o client.LoginOption) bool { return o.ID == value }) {
		return fmt.Errorf("%w: it is not the id of an option", ErrValue)
	}
	// Such a key would fail at each request, with an error that quotes it.
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
		return fmt.Errorf("%w: it holds a line break or an invisible character, so copy it again", ErrValue)
	}
	return nil
}
