package gate

import (
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
)

// This file decides whether a line leaves the sandbox. A line runs in one shell, so it leaves whole
// or not at all.

// OutsideMark is the first line of a shell call that asks to run outside the sandbox.
const OutsideMark = "# outside the sandbox"

const usesDocker = "uses Docker, which acts outside the sandbox"

// leaves reports whether the line runs outside the sandbox. It stops one in which something would
// ride out on another part's rule, and names what would ride out on a yes.
func (j *judgement) leaves() bool {
	if j.marked {
		return true
	}
	some := func(is func(*part) bool) *part {
		if i := slices.IndexFunc(j.parts, is); i >= 0 {
			return j.parts[i]
		}
		return nil
	}
	needed := map[string]bool{} // the exact rules that a part needs the outside for
	for _, c := range j.parts {
		if c.needs && c.opener.subject == exact {
			needed[c.opener.text] = true
		}
	}
	carried := j.carried()
	stray := some(func(c *part) bool { return !needed[c.opener.text] && !carried[c] && !j.isHarmless(c) })
	allowed := some(func(c *part) bool { return c.needs && c.opener.namesCommand() })
	switch {
	case allowed != nil && stray != nil && stray != allowed && stray.Text != "" && allowed.Parent == 0 && j.strictest.kind == Allow:
		// The model can mend this by itself, where a question would park the night.
		j.find(finding{Deny, SourceBuiltIn, allowed.plain, "would take `" + preview(stray.label()) + "` out of the sandbox with it. Run the two as separate calls"})
		j.joined = true
		return true
	case allowed != nil && stray != nil:
		reason := "would take `" + preview(stray.label()) + "` out of the sandbox with it, which no rule allows"
		if stray == allowed {
			reason = "would leave the sandbox with variables, options or a repository that its allow rule does not name"
		}
		j.find(finding{Defer, SourceBuiltIn, allowed.plain, reason})
		j.suggest = append(j.suggest, j.wholeLine())
		return true
	case allowed != nil:
		return true
	case j.strictest.kind == Defer && some(func(c *part) bool { return c.needs }) != nil:
		if rider := some(func(c *part) bool { return !c.needs && c.works() && !j.isHarmless(c) }); rider != nil {
			j.strictest.reason += ", and takes `" + preview(rider.label()) + "` out of the sandbox with it"
		}
		return true
	}
	return stray == nil && some(func(c *part) bool { return c.Reach == program.Login || c.Reach == program.Hooked }) != nil
}

// carried returns the parts that a rule names and that need the outside, with what they run and the
// wrappers that the same rule spells out.
func (j *judgement) carried() map[*part]bool {
	carried := map[*part]bool{}
	for _, c := range j.parts {
		carried[c] = c.needs && c.opener.namesCommand() && j.isPlain(c) || c.Parent > 0 && carried[j.parts[c.Parent-1]]
	}
	for _, c := range slices.Backward(j.parts) {
		if c.Parent > 0 && carried[c] {
			parent := j.parts[c.Parent-1]
			carried[parent] = carried[parent] || parent.opener == c.opener && c.Wrapper != "" && j.isPlain(parent)
		}
	}
	return carried
}

// isPlain reports whether a command is what its words say: the line has not set variables for it, and
// has not sent git to a repository whose settings a confined command could have written.
func (j *judgement) isPlain(c *part) bool {
	if len(c.Env) > 0 || c.Steered {
		return false
	}
	if !c.usesGit() {
		return true
	}
	dir := j.folderOf(c)
	dir.strayed = false
	return dir.real == j.root(j.env.Cwd) || word.Known(dir.real) && !j.isWorkplace(dir)
}

func (c *part) usesGit() bool { return word.Set(`git?* gh?* glab?*`).Has(c.plain) }

func (j *judgement) folderOf(c *part) place {
	return j.places(effect.Effect{Kind: effect.Work, Target: c.Folder})[0]
}

// isHarmless reports whether a part does outside the sandbox only what it could do inside, apart from
// using a login.
func (j *judgement) isHarmless(c *part) bool {
	switch {
	case c.roams || word.Wild(c.Text):
		return false
	case c.Text == "":
		return true
	case !j.isPlain(c), !j.isWorkplace(j.folderOf(c)):
		return false
	case c.Reach == program.Hooked:
		return c.opener.namesCommand() || j.strictest.kind == Defer
	}
	return c.Reach == program.Login || c.Reach == program.Inert && !c.works()
}

func (c *part) works() bool {
	return slices.ContainsFunc(c.Effects, func(e effect.Effect) bool { return e.Kind == effect.Work })
}

// notePlace records what an effect on a path means for leaving the sandbox. opened says that a rule
// over paths covers it, and so makes room for it inside.
func (j *judgement) notePlace(c *part, e effect.Effect, p place, hazard string, opened bool) {
	inside := !p.wild && j.isWorkplace(p)
	// What the line itself has fetched, or a search finds, may be a link.
	unseen := !word.Known(p.real) || word.IsGlob(p.real) || e.Tree && j.lookup(p.real).isDir ||
		slices.ContainsFunc(j.writes, func(written string) bool { return strings.HasPrefix(p.real, written+"/") })
	c.roams = c.roams || !inside || unseen || hazard != ""
	switch {
	case hazard == "" || opened || p.wild || c.tool != "bash":
	case inside && hazard != changesStartup:
	case c.opener.text != "" && j.isRedirected(p.written, p.real):
		// The rule was given for that path, and not for where a link that was put there leads.
	case c.opener.isBroad() && c.works():
		// Naming a path must not be a way to take the project's code outside.
	default:
		c.needs = true
	}
}
