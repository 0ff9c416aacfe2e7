package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/gate/effect"
)

func TestDiscardsOfTheSessionsOwnChanges(t *testing.T) {
	policy := compile(t, gate.Rules{})
	// Each line has what the session is asked about, or "" if it defers whatever the answer would be.
	for line, want := range map[string]string{
		"git checkout -- main.go":                     "unstaged /app [main.go]",
		"git status; git checkout . 2>/dev/null":      "unstaged /app [.]",
		"git -C src restore app.py && npm test | cat": "unstaged /app/src [app.py]",
		"cd src && git checkout HEAD -- '*.py'":       "uncommitted /app/src [:/]",
		"git restore -SW main.go":                     "uncommitted /app [main.go]",
		"git reset --hard HEAD && git clean -fdq":     "uncommitted /app [:/]untracked /app []",
		"git checkout -f":                             "uncommitted /app [:/]",

		"git reset --hard HEAD~1": "", "git reset --merge": "", "git checkout main -- main.go": "", "git checkout -f main": "",
		"git checkout -B main": "", "git restore -s main main.go": "", "git clean -fdx": "", "git clean -ff": "", "git clean -f *": "",
		"git checkout -- $(cat list)": "", "git stash pop && git checkout .": "", "echo > .gitignore; git clean -f": "",
		"git checkout . & git stash pop": "", "git checkout . | git stash pop": "", "while true; do git checkout .; git stash pop; done": "",
		"GIT_DIR=../x git checkout .": "", "git --work-tree=src checkout .": "", "git checkout .; git stash drop": "", "sh -c 'git checkout .'": "",
	} {
		for _, own := range []bool{true, false} {
			env, asked := testEnv(), ""
			env.Own = func(all []effect.Discard) bool {
				for _, d := range all {
					asked += fmt.Sprint([]string{"unstaged", "uncommitted", "untracked"}[d.What], " ", strings.TrimPrefix(d.Folder, home), " ", d.Paths)
				}
				return own
			}
			if v := policy.Judge(env, gate.Auto, bash(line)); asked != want || (v.Kind == gate.Allow) != (own && want != "") {
				t.Errorf("%s (own: %t): %s, and asked about %q", line, own, v.Kind, asked)
			}
			replaced := bash(line)
			replaced.Replaced = true
			if v := policy.Judge(env, gate.Auto, replaced); v.Kind == gate.Allow {
				t.Errorf("%s runs in an extension's shell", line)
			}
			if v := policy.Judge(env, gate.Ask, bash(line)); v.Kind == gate.Allow {
				t.Errorf("%s runs in ask mode", line)
			}
		}
	}
}
