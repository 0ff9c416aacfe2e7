package plans

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/testkit/pitest"
)

func TestTheReadmesNight(t *testing.T) {
	t.Parallel()
	w, ctx := pitest.New(t), pitest.Context(t)
	pitest.WriteFile(t, filepath.Join(w.AgentDir, "prompts", "commit.md"), "The user's own way to commit")
	// The scripted model reads no script in pier's messages, so a repair reaches it as one.
	w.Extension(t, "repairs", `export default (pi) => pi.on("context", ({ messages }) => ({
	messages: messages.map((m) => m.role === "user" && JSON.stringify(m.content).includes("[pier] Repair") ? { ...m, content: "!bash rm -f typo" } : m),
}));`)
	sh := func(status int, script string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(ctx, "bash", append([]string{"-ec", `pier() { "$0" "$@"; }; ` + script, pitest.Binary(t)}, args...)...)
		cmd.Dir, cmd.Env = w.Cwd, w.Environ
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status {
			t.Fatalf("%s: %v, want status %d:\n%s", script, err, status, out)
		}
		return string(out)
	}
	git := func(script, want string) {
		t.Helper()
		if got := strings.Join(strings.Fields(sh(0, script)), " "); got != want {
			t.Fatalf("%s: got %q, want %q", script, got, want)
		}
	}
	const plan = "- [ ] One\n  !bash echo 1 >one; touch typo\n- [ ] Two\n  !bash echo 2 >two; touch bad\n" +
		"- [ ] Three\n  !bash echo 3 >three\n- [ ] Four\n  !bash touch bad\n"
	sh(0, `git init -qb main; git config user.name U; git config user.email u@example.com; echo "$1" >tasks.md; git add .; git commit -qm first`, plan)

	sh(3, `pier run tasks.md --worktree --verify 'test ! -e typo -a ! -e bad' --tries 1 --commit --fresh --keep-going`)
	git("git log --branches --format=%s --name-only --not main", "Three three One one")
	git("git status --porcelain; ls", "tasks.md")
	text := sh(0, "pier report")
	reportHas(t, text, "4 tasks: 2 done, 2 set aside.", "passed after 1 repair", "## set aside: Two", "pier merge")
	offered := func(command string, n int) string {
		t.Helper()
		parts := strings.Split(text, "    pier "+command+" ")
		if len(parts) != 3 {
			t.Fatalf("%s is not offered twice:\n%s", command, text)
		}
		rest, _, _ := strings.Cut(parts[n], "\n")
		return "pier " + command + " " + rest
	}

	sh(0, offered("restore", 1)+` -m '!bash rm bad'`)
	reportHas(t, sh(0, "pier report"), "4 tasks: 3 done, 1 set aside.")
	requests := w.Model.Requests()
	if heard := requests[len(requests)-1].Texts("user"); len(heard) != 1 {
		t.Errorf("the restored task ran after %q", heard)
	}
	sh(0, offered("dismiss", 2))
	reportHas(t, sh(0, "pier inbox"), "Nothing needs you.")
	sh(0, "pier merge")
	git("git log --format=%s --name-only; git status --porcelain; cat one two three", "Two two Three three One one first tasks.md 1 2 3")

	sh(0, "pier undo 2") // One, with the repair that removed its typo
	sh(3, `echo '!bash touch bad' | pier run - --session One --verify 'test ! -e bad' --tries 0`)
	reportHas(t, sh(1, "pier merge"), "have not passed")
	git("ls ../*.worktrees/*", "bad tasks.md three two")
}
