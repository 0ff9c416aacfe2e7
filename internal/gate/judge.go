package gate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/shell"
	"github.com/pier/pier/internal/gate/word"
)

const (
	maxPreview    = 200  // characters
	maxSuggestion = 2000 // bytes of a command that is worth a rule
)

// Judge decides a call. It never panics: any failure inside it denies.
func (p *Policy) Judge(env Env, mode Mode, call Call) (verdict Verdict) {
	failed := func(cause any) Verdict {
		return Verdict{Kind: Deny, Source: SourceError, Reason: fmt.Sprint("the gate could not judge this call: ", cause), Preview: preview(call.Tool)}
	}
	defer func() {
		if cause := recover(); cause != nil {
			verdict = failed(cause)
		}
	}()
	if _, err := ParseMode(string(mode)); err != nil {
		return failed(err)
	}
	if !path.IsAbs(env.Cwd) {
		return failed(fmt.Sprintf("the folder %q is not an absolute path", env.Cwd))
	}
	if call.Own && ownTools.Has(call.Tool) {
		return Verdict{Kind: Allow, Source: SourceMode, Reason: "is one of pier's own tools", Preview: call.Tool, ReadOnly: true}
	}
	if !path.IsAbs(env.Home) {
		env.Home = "/" + word.Unknown
	}
	j := judgement{policy: p.at(env.Home), disk: newDisk(env), mode: mode, readOnly: true}
	r, err := j.describe(call)
	if err != nil {
		return failed(err)
	}
	for _, c := range r.commands {
		j.command(&part{Command: c, tool: call.Tool, text: shown(c.Text), plain: shown(c.Plain)})
	}
	if call.Tool == "bash" {
		j.written(r.preview)
	}
	return j.verdict(r)
}

// written applies the restricting rules that are spelled like a piece of a line, such as "curl * | sh".
func (j *judgement) written(line string) {
	statements := sync.OnceValue(func() []string { return shell.Statements(line) })
	j.restrict(Deny, "matches", func(r rule) bool {
		return r.isWritten() && slices.ContainsFunc(statements(), func(text string) bool { return r.matchesText(squeeze(text)) })
	})
}

// part is one command of a call, with its texts as rules see them.
type part struct {
	shell.Command
	tool, text, plain string
	// opener is the allow rule that covers the command, and suggestion is a rule that would.
	opener, suggestion string
}

func shown(text string) string { return squeeze(word.Show(text)) }

// finding is the verdict on one effect.
type finding struct {
	kind                    Kind
	source, pattern, reason string
}

// weight orders findings: the stricter kind first, then the source that takes precedence.
func (f finding) weight() int {
	sources := []string{SourceMode, SourceBuiltIn, SourceAllow, SourceHighConsequence, SourceDeny, SourceSelfProtection}
	return slices.Index([]Kind{Allow, Defer, Deny}, f.kind)*len(sources) + slices.Index(sources, f.source)
}

// judgement gathers the findings on one call.
type judgement struct {
	policy Policy
	*disk
	mode Mode

	strictest finding
	readOnly  bool
	writes    []string
	suggest   []string
	unopened  bool // something deferred that no allow rule should pass
}

func (j *judgement) find(f finding) {
	if f.kind == Defer && j.mode == Plan && f.source != SourceHighConsequence {
		f.kind = Deny
	}
	if f.kind == Defer && f.source != SourceMode && f.source != SourceBuiltIn {
		j.unopened = true
	}
	if f.weight() > j.strictest.weight() {
		j.strictest = f
	}
}

// restrict applies the deny and highConsequence rules that match.
func (j *judgement) restrict(kind Kind, reason string, matches func(rule) bool) {
	if text := firstMatch(j.policy.deny, matches); text != "" {
		j.find(finding{kind, SourceDeny, text, reason + " a deny rule"})
	}
	if text := firstMatch(j.policy.high, matches); text != "" {
		j.find(finding{Defer, SourceHighConsequence, text, reason + " a highConsequence rule"})
	}
}

const mayMatch = "may, depending on what it finds when it runs, match"

func (j *judgement) command(c *part) {
	j.restrict(Deny, "matches", func(r rule) bool { return r.stops(c) })
	j.restrict(Defer, mayMatch, func(r rule) bool { return r.mayStop(c) })
	c.opener = firstMatch(j.policy.allow, func(r rule) bool { return r.opens(c, false) })
	if word.Known(c.Text) && len(c.text) <= maxSuggestion {
		c.suggestion = escape(c.text)
	}
	for _, e := range c.Effects {
		if !e.OnPath() {
			j.action(c, e)
			continue
		}
		for _, p := range j.places(e) {
			if !isStream(p.real) {
				j.access(c, e, p)
			}
		}
	}
}

// action judges an effect that is not about a path.
func (j *judgement) action(c *part, e effect.Effect) {
	var own, hazard string
	switch e.Kind {
	case effect.Control:
		own = e.Target
	case effect.Connect:
		if j.env.isOwnAddress(e.Target) {
			own = "sends a request to pier itself"
		}
	case effect.Signal:
		if hazard = signalHazard(e.Target); j.env.isOwnProcess(e.Target) {
			own = "ends pier or its agent"
		}
	case effect.Unclear:
		hazard = e.Target
		j.restrict(Defer, mayMatch, func(r rule) bool { return r.subject != tools && c.tool == "bash" })
	default:
		hazard = e.Target
	}
	if own != "" {
		j.find(finding{Deny, SourceSelfProtection, cmp.Or(c.plain, c.tool), own})
	}
	opener, suggestion := c.opener, c.suggestion
	switch {
	case c.tool != "bash":
		suggestion = "tool(" + escape(c.tool) + ")"
	case e.Kind == effect.Unclear:
		opener, suggestion = firstMatch(j.policy.allow, func(r rule) bool { return r.opens(c, true) }), ""
	}
	j.settle(e, hazard, cmp.Or(c.plain, c.tool), suggestion, opener)
}

// access judges an effect on one path.
func (j *judgement) access(c *part, e effect.Effect, p place) {
	name := word.Show(p.real)
	switch {
	case j.isOwn(p, e.Kind):
		j.find(finding{Deny, SourceSelfProtection, name, "touches pier's own files"})
	case e.Kind != effect.Mention && j.holdsOwn(p, e.Tree):
		// A person may still want this, but nothing passes it unasked.
		kind := Defer
		if e.Kind != effect.Read && (j.mode == Open || j.isWorkplace(p) && !j.isWhole(p)) {
			kind = Deny
		}
		j.find(finding{kind, SourceSelfProtection, name, "reaches a folder that holds pier's own files"})
	}
	j.restrict(Deny, "matches", func(r rule) bool {
		return r.concerns(e.Kind) && (r.covers(j.disk, p, true) || e.Kind == effect.Delete && r.startsBelow(j.disk, p))
	})
	j.restrict(Defer, mayMatch, func(r rule) bool {
		return r.concerns(e.Kind) && e.Kind != effect.Mention && (p.wild || e.Tree && r.startsBelow(j.disk, p))
	})

	about := reads
	if e.Kind == effect.Write || e.Kind == effect.Delete {
		if about = writes; word.Known(p.real) && !strings.Contains(p.real, "*") {
			j.writes = append(j.writes, p.real)
		}
	}
	var suggestion string
	switch {
	case p.wild:
	case c.Text != "":
		suggestion = c.suggestion
	case word.Known(p.real):
		suggestion = string(about) + "(" + escape(p.real) + ")"
	}
	opener := firstMatch(j.policy.allow, func(r rule) bool { return r.concerns(e.Kind) && r.covers(j.disk, p, false) })
	j.settle(e, j.hazard(e, p), cmp.Or(c.plain, name), suggestion, cmp.Or(c.opener, opener))
}

// settle applies the allow rules, the built-in list and the mode to an effect.
func (j *judgement) settle(e effect.Effect, hazard, what, suggestion, opener string) {
	changes := e.Kind > effect.Read
	j.readOnly = j.readOnly && !changes
	if changes && j.mode == Plan {
		j.find(finding{Deny, SourceMode, "", "plan mode allows only reading until a plan is approved, and `" + preview(what) + "` may change something"})
		return
	}
	if opener != "" {
		j.find(finding{Allow, SourceAllow, opener, "matches an allow rule"})
		return
	}
	switch {
	case hazard != "" && j.mode != Open:
		j.find(finding{Defer, SourceBuiltIn, what, hazard})
	case changes && j.mode == Ask:
		j.find(finding{Defer, SourceMode, "", "ask mode asks before anything but reading"})
	default:
		return
	}
	j.suggest, j.unopened = append(j.suggest, suggestion), j.unopened || suggestion == ""
}

func (j *judgement) verdict(r request) Verdict {
	f := j.strictest
	switch {
	case f.kind != "":
	case j.readOnly:
		f = finding{Allow, SourceMode, "", "only reads"}
	case j.mode == Open:
		f = finding{Allow, SourceMode, "", "open mode allows what no rule stops"}
	default:
		f = finding{Allow, SourceMode, "", "is ordinary work in the folder"}
	}
	if f.source == SourceBuiltIn || f.source == SourceSelfProtection {
		f.pattern = preview(f.pattern)
	}
	v := Verdict{
		Kind: f.kind, Source: f.source, Pattern: f.pattern, Reason: f.reason,
		Preview: preview(r.preview), Pinned: r.pinned, ReadOnly: j.readOnly, Writes: distinct(j.writes),
	}
	v.Outside = j.env.Sandboxed && j.mode != Plan && (f.source == SourceBuiltIn || f.source == SourceHighConsequence || f.source == SourceAllow)
	if v.Kind == Defer && !j.unopened {
		v.Suggest = distinct(j.suggest)
	}
	return v
}

func distinct(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// preview puts text on one short line. Line breaks stay visible, and no character can move the
// cursor or reorder what a person reads.
func preview(text string) string {
	var line []rune
	for _, r := range strings.TrimSpace(text) {
		switch {
		case r == '\n':
			r = '⏎'
		case unicode.IsSpace(r):
			if r = ' '; line[len(line)-1] == ' ' {
				continue
			}
		case !unicode.IsPrint(r):
			r = unicode.ReplacementChar
		}
		if len(line) == maxPreview {
			return string(line[:maxPreview-1]) + "…"
		}
		line = append(line, r)
	}
	return string(line)
}
