package confine

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/fspath"
)

// harmlessKeys of git's settings name no program and no file, whatever their value.
const harmlessKeys word.Set = `user.name user.email author.* committer.* init.defaultbranch color.* advice.* rerere.* index.* feature.*
	core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.precomposeunicode core.symlinks
	core.autocrlf core.safecrlf core.eol core.whitespace core.abbrev core.longpaths core.quotepath core.sparsecheckout* core.untrackedcache
	extensions.objectformat extensions.refstorage extensions.worktreeconfig extensions.relativeworktrees
	branch.*.merge branch.*.rebase branch.*.description branch.*merge-base branch.autosetup* remote.*.fetch remote.*.tagopt remote.*.prune
	remote.*.promisor remote.*.partialclonefilter remote.*.gh-resolved submodule.*.active submodule.*.branch submodule.active
	pull.rebase pull.ff fetch.prune push.default push.autosetupremote rebase.auto* merge.ff merge.conflictstyle diff.algorithm diff.renames
	commit.gpgsign tag.gpgsign gc.auto maintenance.auto log.* status.* lfs.repositoryformatversion`

const (
	remoteKeys word.Set = `branch.*.remote branch.*.pushremote remote.pushdefault`
	urlKeys    word.Set = `remote.*.url remote.*.pushurl submodule.*.url`
)

var networkURL = regexp.MustCompile(`^((https?|ssh|git)://\w|\w[\w.@-]*:([^:/]|/[^/]))`)

// setting is one of git's. A key without a value is true.
type setting struct{ key, value string }

// gitSettings has git read them, so that no text means something else to it.
func (l *layout) gitSettings(dir string, environ []string, input string, args ...string) (records []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.program("git"), append([]string{"config", "-z"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, environ, strings.NewReader(input)
	out, err := cmd.Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

func (l *layout) parseSettings(text string) (all []setting, err error) {
	if text == "" {
		return nil, nil
	}
	records, err := l.gitSettings("/", []string{}, text, "--file", "-", "--no-includes", "--list")
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		all = append(all, setting{key, value})
	}
	return all, err
}

// harmlessOf returns the settings of the repository data in dir, with only the harmless ones of the changes.
func (l *layout) harmlessOf(dir, before, after string) string {
	old, err := l.parseSettings(before)
	now, nowErr := l.parseSettings(after)
	if err != nil || nowErr != nil {
		return before
	}
	harmless := func(s setting) bool { return l.isHarmless(dir, s, now) }
	var kept []setting
	for _, s := range now {
		if harmless(s) || slices.Contains(old, s) {
			kept = append(kept, s)
		}
	}
	for _, s := range old { // a remote may be removed, but not by overwriting it
		overwritten := slices.ContainsFunc(now, func(n setting) bool { return n.key == s.key && !slices.Contains(kept, n) })
		if !slices.Contains(kept, s) && (overwritten || !harmless(s) && !urlKeys.Has(s.key) && !remoteKeys.Has(s.key)) {
			kept = append(kept, s)
		}
	}
	switch {
	case slices.Equal(kept, now):
		return after
	case len(kept) == len(old) && !slices.ContainsFunc(kept, func(s setting) bool { return !slices.Contains(old, s) }):
		return before
	}
	return formatSettings(kept)
}

// isHarmless refuses a remote that a command can write, since a push runs that one's hooks.
func (l *layout) isHarmless(dir string, s setting, all []setting) bool {
	isURL := func() bool {
		path := l.trusted(from(l.site.top, l.expand(strings.TrimPrefix(s.value, "file://"))))
		return networkURL.MatchString(s.value) ||
			path != "" && !strings.ContainsAny(strings.TrimPrefix(s.value, "file:"), ":%") && s.value[0] != '-' && l.At(path) != sandbox.Write
	}
	switch {
	case s.key == "core.worktree": // a submodule's
		return dir != l.site.data && fspath.Within(l.site.top, resolve(from(dir, s.value)))
	case urlKeys.Has(s.key):
		return s.value != "" && isURL()
	case remoteKeys.Has(s.key):
		return s.value == "." || networkURL.MatchString(s.value) || slices.ContainsFunc(all, func(r setting) bool {
			return r.key == "remote."+s.value+".url"
		})
	}
	return harmlessKeys.Has(s.key)
}

func formatSettings(all []setting) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	last := ""
	for _, s := range all {
		dot := strings.LastIndex(s.key, ".")
		if dot < 0 {
			continue
		}
		if header := s.key[:dot]; header != last {
			last = header
			if section, sub, ok := strings.Cut(header, "."); ok {
				header = section + ` "` + quote(sub) + `"`
			}
			fmt.Fprintf(&text, "[%s]\n", header)
		}
		fmt.Fprintf(&text, "\t%s = \"%s\"\n", s.key[dot+1:], quote(s.value))
	}
	return text.String()
}
