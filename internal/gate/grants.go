package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/util/fspath"
)

// Grants are what the user's rules open to a confined command, and close.
type Grants struct {
	// Read and Write are absolute paths, with all below them.
	Read, Write []string
	// Hide lists such paths outside the folder that a rule denies reading.
	Hide []string
	// Variables are globs over the names of credentials that are passed on.
	Variables []string
}

// Grants returns them for a place.
func (p *Policy) Grants(env Env) (g Grants) {
	d := newDisk(env)
	for _, r := range p.allow {
		switch r.subject {
		case reads:
			g.Read = append(g.Read, r.paths(d)...)
		case writes:
			g.Write = append(g.Write, r.paths(d)...)
		case variables:
			g.Variables = append(g.Variables, r.glob)
		}
	}
	for _, r := range p.deny {
		if r.subject == reads {
			g.Hide = append(g.Hide, slices.DeleteFunc(r.paths(d), func(name string) bool {
				return fspath.Within(d.root(env.Cwd), name) || fspath.Within(name, d.root(env.Cwd))
			})...)
		}
	}
	return g
}

// paths returns paths that the rule covers whole. The kernel knows no globs, so a rule with one gives
// the files that match it now, and ** in its middle stands for no folder or one.
func (r rule) paths(d *disk) (paths []string) {
	base, glob := r.anchor(d, false)
	if d.isRedirected(base, d.resolve(base)) {
		return nil
	}
	if glob = strings.TrimSuffix(glob, "/**"); glob == "**" || glob == "*" || glob == "**/*" {
		return slices.DeleteFunc([]string{d.resolve(base)}, func(name string) bool { return !word.Known(name) })
	}
	for _, variant := range distinct([]string{glob, strings.ReplaceAll(glob, "**/", "")}) {
		matches, _ := d.expand(path.Join(base, variant))
		for _, name := range matches {
			if p := (place{written: name, real: d.resolve(name)}); d.lookup(p.real).exists && r.covers(d, p, false) {
				paths = append(paths, p.real)
			}
		}
	}
	return distinct(paths)
}
