package approval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/util/clip"
)

// Review is a plan for a second model to look over.
type Review struct {
	Model, Plan string
	// Guard answers the reviewer's hooks.
	Guard func(*pi.Hook)
	// Spent, if set, gets pi's usage of each of the reviewer's requests, also
	// when the review fails.
	Spent func(usage gjson.Result)
}

// Run has a pi of its own, which leaves no session file, do the review. cmd
// names pi and the session's folder, and the rest is as in pi.Options.
func (r Review) Run(ctx context.Context, cmd *exec.Cmd, bridge, cache string) (string, error) {
	var events, complaint bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(reviewPrompt(r.Plan)), &events, &complaint
	p, err := pi.Start(cmd, pi.Options{
		Bridge: bridge, Cache: cache, Attached: true, Args: []string{"--mode", "json", "--no-session", "--model", r.Model},
		Listen: func(e pi.Event) {
			if e.Hook != nil {
				go r.Guard(e.Hook)
			}
		},
	})
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	status := p.ExitCode()
	reply := r.lastReply(events.Bytes())
	switch failure := reply.Get("errorMessage").Str; {
	case status != 0:
		return "", errors.New(cmp.Or(oneLine(complaint.String()), p.Err().Error()))
	case failure != "":
		return "", errors.New(failure)
	}
	return strings.Join(texts(reply.Get(`content.#(type=="text")#.text`)), "\n"), nil
}

// lastReply finds the reviewer's final message among pi's events, and reports
// what each message cost.
func (r Review) lastReply(events []byte) (reply gjson.Result) {
	for line := range bytes.Lines(events) {
		event := gjson.ParseBytes(line)
		if event.Get("type").Str != "message_end" || event.Get("message.role").Str != "assistant" {
			continue
		}
		reply = event.Get("message")
		if r.Spent != nil {
			r.Spent(reply.Get("usage"))
		}
	}
	return reply
}

// guardReviewer lets the reviewer do what plan mode allows. Nobody is asked on its behalf.
func (a *Approver) guardReviewer(h *pi.Hook) {
	if h.Kind == pi.HookShell {
		a.runShell(h)
		return
	}
	state := a.State()
	state.enter(gate.Plan)
	if j := a.judge(state, callOf(h)); j.Kind == gate.Allow && !h.Own {
		a.allow(h, j)
	} else {
		h.Block("A reviewer may only read, and can ask nobody.")
	}
}

// reviewed is the latest review that finished.
type reviewed struct{ model, plan, verdict string }

// reviewLine returns the one line that goes with a plan's question, or nothing
// if no reviewer is set. A review informs the person and decides nothing.
func (a *Approver) reviewLine(ctx context.Context, c *config.Config, plan string) string {
	if c.PlanReviewer == "" || a.options.Review == nil {
		return ""
	}
	a.mu.Lock()
	last := a.reviewed
	a.mu.Unlock()
	if last.model == c.PlanReviewer && last.plan == plan {
		return last.line(plan)
	}
	limit := c.Deadlines.ReviewMs.Duration()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("no verdict within "+spell(limit)))
	defer cancel()
	reply, err := a.options.Review(ctx, Review{Model: c.PlanReviewer, Plan: plan, Guard: a.guardReviewer})
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err == nil && oneLine(reply) == "":
		err = errors.New("the reviewer said nothing")
	}
	switch {
	case err == nil:
		last = reviewed{c.PlanReviewer, plan, verdictOf(reply)}
		a.mu.Lock()
		a.reviewed = last
		a.mu.Unlock()
	case last.verdict == "":
		return fmt.Sprintf("Review: none, %s (reviewer %s)", oneLine(err.Error()), c.PlanReviewer)
	}
	return last.line(plan)
}

func (r reviewed) line(plan string) string {
	edited := "not edited since"
	if plan != r.plan {
		edited = "the plan was edited since"
	}
	return fmt.Sprintf("Review: %s (reviewer %s; %s)", r.verdict, r.model, edited)
}

// verdictOf finds the verdict that the reviewer was asked to end with, and
// settles for the start of a reply that has none.
func verdictOf(reply string) string {
	if i := strings.LastIndex(reply, verdictLabel); i >= 0 {
		if verdict := oneLine(strings.ReplaceAll(reply[i+len(verdictLabel):], "**", "")); verdict != "" {
			return verdict
		}
	}
	return oneLine(reply)
}

const verdictLabel = "VERDICT:"

func oneLine(text string) string { return clip.Line(text, 240) }

func reviewPrompt(plan string) string {
	return "Review this plan, which another agent wrote for the project in this folder. " +
		"Read what you need to check it; you can change nothing. " +
		"End with one line: " + verdictLabel + " then `sound` or `revise`, a dash, and your main reason in one sentence.\n\n" + plan
}
