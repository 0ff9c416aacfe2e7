package gate

import (
	"slices"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/shell"
	"github.com/pier/pier/internal/gate/word"
)

// This file lets the agent discard its own changes.

func discards(e effect.Effect) bool { return e.Kind == effect.Risk && program.Discards(e.Target) }

// ownsDiscards reports whether a line discards something, and only what is the session's own. Env.Own sees
// the folder as it is now, so nothing that changes it may run before the last discard.
func (d *disk) ownsDiscards(line string, commands []shell.Command) bool {
	var all []effect.Discard
	changed := false
	for _, c := range commands {
		if !slices.ContainsFunc(c.Effects, discards) {
			changed = changed || slices.ContainsFunc(c.Effects, func(e effect.Effect) bool {
				return e.Kind > effect.Read && (e.Kind != effect.Write || !isStream(e.Target))
			})
			continue
		}
		if changed || c.Discard == nil || c.Local || c.Parent > 0 || len(c.Env) > 0 || !word.Known(c.Folder) || word.IsGlob(c.Folder) {
			return false
		}
		discard := *c.Discard
		discard.Folder = d.resolve(d.absolute(c.Folder))
		all = append(all, discard)
	}
	return len(all) > 0 && d.env.Own != nil && (!changed || shell.InOrder(line)) && d.env.Own(all)
}

// unstashes reports whether a command brings back changes that may be anybody's.
func unstashes(c shell.Command) bool {
	return word.Set(`git?stash?pop* git?stash?apply* git?stash?branch*`).Has(c.Plain)
}
