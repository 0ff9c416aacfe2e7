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
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/shell"
	"github.com/pier/pier/internal/gate/word"
)

const maxPreview = 200 // characters

// judge decides a call that is not taken apart any further. Any failure inside it denies.
func (p *Policy) judge(env Env, mode Mode, call Call) (verdict Verdict) {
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
	d := newDisk(env)
	r, err := d.describe(call)
	if err != nil {
		return failed(err)
	}
	r.ownsDiscards = mode == Auto && call.Tool == "bash" && d.ownsDiscards(r.preview, r.commands)
	j := newJudgement(p.at(env.Home), d, mode, call.Tool, r)
	verdict = j.verdict(r)
	if j.line != "" && len(verdict.Suggest) > 0 {
		verdict.Suggest = j.narrowest(r, verdict.Suggest)
	}
	return verdict
}

// newJudgement judges each part of a request.
func newJudgement(policy Policy, d *disk, mode Mode, tool string, r request) *judgement {
	j := &judgement{policy: policy, disk: d, mode: mode, readOnly: true, ownsDiscards: r.ownsDiscards}
	if tool == "bash" {
		j.line = strings.TrimSpace(r.preview)
		j.written(r.preview)
		j.mark()
	}
	for _, c := range r.commands {
		j.parts = append(j.parts, &part{Command: c, tool: tool, line: j.line, text: shown(c.Text), plain: shown(c.Plain)})
		j.command(j.parts[len(j.parts)-1])
	}
	j.outside = j.env.Sandboxed && tool == "bash" && j.leaves()
	return j
}

// narrowest returns the rules for single commands if they do just what a yes to the line does, or
// else the rule for the whole line if that does.
func (j *judgement) narrowest(r request, single []string) []string {
	if slices.Contains(single, j.wholeLine()) {
		single = nil
	}
	for _, rules := range [][]string{single, {j.wholeLine()}} {
		suggested, err := Compile(Rules{Allow: rules})
		if err != nil || rules == nil {
			continue
		}
		policy := j.policy
		policy.allow = slices.Concat(policy.allow, suggested.allow)
		if again := newJudgement(policy, newDisk(j.env), j.mode, "bash", r); again.strictest.kind == Allow && again.outside == j.outside {
			return rules
		}
	}
	return nil
}

func (j *judgement) wholeLine() string { return exactly(j.line) }

// mark judges a line's own request to leave the sandbox, which only a rule for that very line grants.
func (j *judgement) mark() {
	if j.marked = j.env.Sandboxed && strings.HasPrefix(j.line, OutsideMark); !j.marked {
		return
	}
	opener := firstMatch(j.policy.allow, func(r rule) bool { return r.subject == exact && r.glob == j.line })
	if j.mode == Plan {
		opener = ""
	}
	j.settle(effect.Effect{}, "asks to run outside the sandbox", OutsideMark, j.wholeLine(), opener)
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
	tool, line, text, plain string
	// folded is plain with the program's name in lower case, where the disk ignores case.
	folded string
	// opener is the allow rule that covers the command, and suggestion is a rule that would.
	opener     rule
	suggestion string
	// needs says that the sandbox would stop what is risky about the part, and roams that the part
	// reaches further than the files of the folder.
	needs, roams bool
}

// label names a part for a person. One without a text is a redirection, or something unclear.
func (c *part) label() string {
	if c.text == "" && len(c.Effects) > 0 {
		return shown(c.Effects[0].Target)
	}
	return c.text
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
	line string // of a shell call

	parts []*part
	// marked says that the line asks to leave the sandbox, and outside that it does if it runs.
	marked, outside bool
	joined          bool // as in Verdict
	ownsDiscards    bool // as in request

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
	if name, _, _ := strings.Cut(c.plain, " "); name != strings.ToLower(name) && j.isMac() {
		c.folded = strings.ToLower(name) + c.plain[len(name):]
	}
	j.restrict(Deny, "matches", func(r rule) bool { return r.stops(c) })
	j.restrict(Defer, mayMatch, func(r rule) bool { return r.mayStop(c) })
	c.opener = j.policy.opener(c, false)
	if word.Known(c.Text) && c.Text != "" {
		c.suggestion = cmp.Or(exactly(c.Exact), j.wholeLine())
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
	if j.env.Sandboxed && c.Reach == program.Daemon {
		j.action(c, effect.Effect{Kind: effect.Risk, Target: usesDocker})
	}
}

// action judges an effect that is not about a path.
func (j *judgement) action(c *part, e effect.Effect) {
	if e.Contained && j.env.Sandboxed {
		j.settle(e, "", cmp.Or(c.plain, c.tool), c.suggestion, c.opener.text)
		return
	}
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
		if !j.ownsDiscards || !discards(e) {
			hazard = e.Target
		}
	}
	if own != "" {
		j.find(finding{Deny, SourceSelfProtection, cmp.Or(c.plain, c.tool), own})
	}
	c.roams = true
	c.needs = c.needs || hazard != "" && (e.Kind == effect.Signal || e.Kind == effect.Risk && program.NeedsOutside(hazard, c.Plain))
	opener, suggestion := c.opener.text, c.suggestion
	switch {
	case c.tool != "bash":
		suggestion = "tool(" + escape(c.tool) + ")"
	case e.Kind == effect.Unclear:
		opener, suggestion = j.policy.opener(c, true).text, ""
	case hazard == effect.RunsFetched:
		suggestion = ""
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
	case !word.Known(p.real):
	case c.tool == "bash":
		suggestion = j.wholeLine()
	default:
		suggestion = string(about) + "(" + escape(p.real) + ")"
	}
	opener := firstMatch(j.policy.allow, func(r rule) bool { return r.concerns(e.Kind) && r.covers(j.disk, p, false) })
	hazard := j.hazard(e, p)
	if hazard == "" && e.Kind == effect.Delete && !word.Set(`mv?* git?mv?*`).Has(c.plain) {
		hazard = j.loss(p)
	}
	if hazard == "" {
		hazard = j.unkeptLoss(j.overwritten(c, e, p), overwriting)
	}
	if hazard == "" && e.Kind == effect.Read && c.tool != "bash" && j.env.Private != nil && j.env.Private(p.real) {
		hazard = "reads what the sandbox hides"
	}
	if e.Contained && j.env.Sandboxed {
		hazard = ""
	}
	j.notePlace(c, e, p, hazard, opener != "")
	j.settle(e, hazard, cmp.Or(c.plain, name), suggestion, cmp.Or(c.opener.text, opener))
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
	v.Outside, v.Joined, v.Unstashes = j.outside && v.Kind != Deny, j.joined, slices.ContainsFunc(r.commands, unstashes)
	if v.Kind == Defer && !j.unopened {
		v.Suggest = slices.DeleteFunc(distinct(j.suggest), func(rule string) bool { return rule == "" })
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
