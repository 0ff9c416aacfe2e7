package confine

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Whatever a command writes into git's settings, git then reads only harmless keys, and those that were there.
func FuzzHarmlessSettings(f *testing.F) {
	const before = "[core]\n\tpager = less\n"
	f.Add("[user]\nname = \"a\\n[core] pager=b\\\\\"\n[core]\npager = planted")
	f.Add("[branch \"a\\\"] b\"]\nmerge\n[include]\npath = planted")
	scope := scratchScope(f)
	l := newLayout(scope, []string{"PATH=" + os.Getenv("PATH")}, Shell{}.state().siteOf(scope))
	f.Fuzz(func(t *testing.T, after string) {
		text := l.harmlessOf(l.site.data, before, after)
		all, err := l.parseSettings(text)
		own := setting{"core.pager", "less"}
		if err != nil || !slices.Contains(all, own) {
			t.Fatalf("git reads %q as %q: %v", text, all, err)
		}
		for _, s := range all {
			if s != own && !l.isHarmless(l.site.data, s, all) {
				t.Errorf("%q is left in %q", s, text)
			}
		}
	})
}

func FuzzCredentials(f *testing.F) {
	f.Add("DATABASE_URL", "db")
	f.Add("GIT_CONFIG_VALUE_0", "")
	f.Fuzz(func(t *testing.T, name, host string) {
		if strings.Contains(name, "=") || strings.HasSuffix(strings.ToUpper(name), "PROXY") {
			return
		}
		pair := name + "=postgres://user:canary@" + host
		if slices.Contains(withoutCredentials([]string{pair}, nil), pair) {
			t.Errorf("%q is passed on", pair)
		}
	})
}
