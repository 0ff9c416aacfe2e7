package api_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/terminal"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

var aSize = client.TerminalSize{Cols: 90, Rows: 30}

func TestAFileIsNeverServedAsAPage(t *testing.T) {
	f := start(t)
	for name, c := range map[string]struct{ content, kind string }{
		"a.html": {"<html><script>alert(1)</script>", "application/octet-stream"},
		"a.svg":  {`<svg xmlns="http://www.w3.org/2000/svg"/>`, "application/octet-stream"},
		"a.js":   {"alert(1)", "application/octet-stream"},
		"b.html": {string(pngBytes(2, 2)), "image/png"},
	} {
		pitest.WriteFile(t, filepath.Join(f.Cwd, name), c.content)
		h := f.Raw(t, "GET "+f.path+"/file/content?path="+name, "").Header
		same(t, name, []string{h.Get("Content-Type"), h.Get("Content-Disposition"), h.Get("Content-Security-Policy"), h.Get("X-Content-Type-Options")},
			c.kind, "attachment; filename="+name, "default-src 'none'; sandbox", "nosniff")
		if got := must(f.FileContent(f.ctx, f.id, name))(t); string(got) != c.content {
			t.Errorf("%s holds %q", name, got)
		}
	}
	_, err := f.File(f.ctx, f.id, "..")
	refused(t, err, 400, client.CodeValidationFailed)
	_, err = f.FileContent(f.ctx, f.id, "gone")
	refused(t, err, 404, client.CodeNotFound)
}

func TestWhatTheSandboxHidesIsNotShown(t *testing.T) {
	f := start(t)
	in := func(dir string) string { return must(f.Create(f.ctx, client.NewSession{Cwd: dir}))(t) }
	home := func(name string) string { return filepath.Join(f.Home, name) }
	for _, path := range []string{home(".ssh/key"), home(".dotfiles/key"), home("notes/key"), filepath.Join(f.AgentDir, "mcp-auth.json")} {
		pitest.WriteFile(t, path, "canary")
	}
	servertest.Configure(t, f.World, `{}`)
	everything, swapped := in("/"), in(home("notes"))
	for id, path := range map[string]string{everything: home("notes/key"), swapped: "key", in(home(".dotfiles")): "key"} {
		same(t, path, []string{must(f.File(f.ctx, id, path))(t).Text}, "canary")
	}

	check(t, os.RemoveAll(home("notes")))
	check(t, os.Symlink(".ssh", home("notes")))
	check(t, os.Symlink(".ssh/key", home("README.md")))
	for id, paths := range map[string][]string{
		swapped:    {"key"},
		in(f.Home): {".ssh/key", "README.md", "notes/key", ".dotfiles/key"},
		everything: {filepath.Join(f.AgentDir, "mcp-auth.json"), filepath.Join(f.DataDir, "pier.db"), must(f.Settings(f.ctx, ""))(t).Path},
	} {
		for _, path := range paths {
			_, err := f.File(f.ctx, id, path)
			refused(t, err, 403, client.CodeForbidden)
			_, err = f.FileContent(f.ctx, id, path)
			refused(t, err, 403, client.CodeForbidden)
		}
	}
}

func TestNoToolFollowsAFolderThatBecameALink(t *testing.T) {
	f := start(t)
	folder, other := filepath.Join(f.Home, "work"), filepath.Join(f.Home, "other")
	pitest.WriteFile(t, folder+"/a", "own")
	pitest.WriteFile(t, other+"/a", "canary")
	f.id = must(f.Create(f.ctx, client.NewSession{Cwd: folder}))(t)
	first := f.send(`!tool write {"path":"b","content":"canary"}`)
	f.until(client.StatusDone)
	pitest.WriteFile(t, other+"/b", "canary")

	f.hold("swap", "\n"+`!tool write {"path":"a","content":"written"}`)
	check(t, os.Rename(folder, folder+".old"))
	check(t, os.Symlink("other", folder))
	f.Model.Release("swap")
	f.Await(t, f.id, func(s client.Session) bool { return !s.Busy })
	same(t, "the other folder's file", []string{string(must(os.ReadFile(other + "/a"))(t))}, "canary")
	upload := must(f.Attach(f.ctx, "data.bin", []byte{0, 1, 2}))(t)
	failure := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"showing a file": failure(f.File(f.ctx, f.id, "a")),
		"finding one":    failure(f.Files(f.ctx, f.id, "a")),
		"the diff":       failure(f.Diff(f.ctx, f.id)),
		"an undo":        failure(f.Undo(f.ctx, f.id, first, client.Undo{})),
		"attaching":      failure(f.Send(f.ctx, f.id, client.Prompt{Message: "see", AttachmentIDs: []string{upload.AttachmentID}})),
	} {
		if !strings.Contains(fmt.Sprint(err), "now leads to") {
			t.Errorf("%s gave %v", what, err)
		}
	}
}

func TestATerminalIsTheUsersOwnShell(t *testing.T) {
	f := start(t, func(o *server.Options) {
		o.Environ = append(o.Environ, "PIER_TOKEN=secret", "PIER_DB=secret", "MY_API_KEY=mine", "SHELL=/bin/sh")
	})
	s := servertest.OpenTerminal(t, f.Client, f.id)
	check(t, f.ResizeTerminal(f.ctx, f.id, s.ID, aSize))
	same(t, "its place", []string{s.Echo("", "$PWD $(stty size) $TERM $MY_API_KEY$PIER_TOKEN$PIER_DB")}, f.Cwd+" 30 90 xterm-256color mine")

	const typed = "n=x$n # never-stored\n"
	for range 2 {
		check(t, f.WriteTerminal(client.WithKey(f.ctx, "once"), f.id, s.ID, client.TerminalInput{Data: []byte(typed)}))
	}
	for _, span := range []client.TerminalSpan{{From: 0, Next: 5}, {From: 0, Next: 9}, {From: 5, Next: 9}} {
		check(t, f.WriteTerminal(f.ctx, f.id, s.ID, client.TerminalInput{Data: fmt.Appendf(nil, "n=${n}%d\n", span.From), Answers: &span}))
	}
	same(t, "after repeats", []string{s.Echo("", "$n")}, "x05")
	for _, name := range must(filepath.Glob(filepath.Join(f.DataDir, "pier.db*")))(t) {
		if stored := must(os.ReadFile(name))(t); bytes.Contains(stored, []byte("never-stored")) || bytes.Contains(stored, []byte("/input")) {
			t.Errorf("%s knows of the input", name)
		}
	}
	if strings.Contains(f.Log(), "never-stored") {
		t.Error("the input was logged")
	}

	left := s.Detach()
	if jobs := must(f.Jobs(f.ctx, f.id))(t); len(jobs) > 0 {
		t.Errorf("the agent's jobs are %+v", jobs)
	}
	_, err := f.ReadTerminal(f.ctx, f.NewSession(t), s.ID, 0)
	refused(t, err, 404, client.CodeNotFound)
	refused(t, f.ResizeTerminal(f.ctx, f.id, s.ID, client.TerminalSize{}), 400, client.CodeValidationFailed)
	refused(t, f.WriteTerminal(f.ctx, f.id, s.ID, client.TerminalInput{Data: make([]byte, terminal.MaxInput+1)}), 413, client.CodeTooLarge)

	s.Type("seq 100000; exit\n") // nobody reads this flood
	polltest.Until(t, "the shell to exit", func() bool { return len(must(f.Terminals(f.ctx, f.id))(t)) == 0 })
	out := must(f.ReadTerminal(f.ctx, f.id, s.ID, 0))(t)
	var kept []byte
	for _, piece := range out.Pieces {
		kept = append(kept, piece.Data...)
	}
	if !out.Ended || !out.Skipped || len(kept) > 300<<10 || !bytes.Contains(kept, []byte("100000\r\n")) || servertest.Alive(left) {
		t.Errorf("ended: %t, skipped: %t, %d bytes; what it left is alive: %t", out.Ended, out.Skipped, len(kept), servertest.Alive(left))
	}
}

func TestTerminalsAreLimitedAndEndWithTheirSession(t *testing.T) {
	f := start(t)
	var left []string
	for range 3 {
		left = append(left, servertest.OpenTerminal(t, f.Client, f.id).Detach())
	}
	stuck := servertest.OpenTerminal(t, f.Client, f.id)
	_, err := f.OpenTerminal(f.ctx, f.id, aSize)
	refused(t, err, 409, client.CodeConflict)

	left = append(left, stuck.Echo("stty raw -echo", "$$"))
	stuck.Type("exec sleep 600\n")
	polltest.Until(t, "input that nobody reads to be refused", func() bool {
		err = f.WriteTerminal(f.ctx, f.id, stuck.ID, client.TerminalInput{Data: bytes.Repeat([]byte{' '}, terminal.MaxInput)})
		return err != nil
	})
	refused(t, err, 409, client.CodeConflict)

	other := servertest.OpenTerminal(t, f.Client, f.NewSession(t)).Detach()
	check(t, f.Archive(f.ctx, f.id))
	if servertest.Alive(strings.Join(left, ",")) || !servertest.Alive(other) {
		t.Errorf("the archive did not end exactly %v", left)
	}
	_, err = f.OpenTerminal(f.ctx, f.id, aSize)
	refused(t, err, 409, client.CodeSessionStopped)
	if f.Stop(t); servertest.Alive(other) {
		t.Error("a terminal's process outlives pier")
	}
}

func TestTheNextPierEndsWhatATerminalLeft(t *testing.T) {
	t.Parallel()
	f := open(t, servertest.Spawn(t, pitest.New(t), "serve", "--no-open"))
	s := servertest.OpenTerminal(t, f.Client, f.id)
	shell, left := s.Echo("", "$$"), s.Detach()
	f.Kill(t)
	polltest.Until(t, "the shell to end", func() bool { return !servertest.Alive(shell) })
	if servertest.Start(t, f.World); servertest.Alive(left) {
		t.Error("it runs on")
	}
}

func TestAConfinedCommandCannotEnterATerminal(t *testing.T) {
	f := start(t)
	s := servertest.OpenTerminal(t, f.Client, f.id)
	device, shell, _ := strings.Cut(s.Echo("", "$(tty) $$"), " ")
	tries := []string{"kill -0 " + shell}
	if runtime.GOOS == "linux" { // the manual says what macOS leaves open
		tries = append(tries, "true <"+device, "true <>"+device, "true </proc/"+shell+"/fd/0", "true </proc/"+shell+"/mem")
	}
	var script string
	for _, try := range tries {
		script += fmt.Sprintf("(%s) 2>/dev/null && printf x\n", try)
	}
	pitest.WriteFile(t, filepath.Join(f.Cwd, "try.sh"), "{\n"+script+"} >entered\n")
	f.send("!bash sh try.sh")
	f.until(client.StatusDone)
	if entered, err := os.ReadFile(filepath.Join(f.Cwd, "entered")); err != nil || len(entered) > 0 {
		t.Errorf("of %q, %d worked: %v", tries, len(entered), err)
	}
	same(t, "what works outside the sandbox", []string{s.Echo("sh try.sh", "$(cut -c1 entered)")}, "x")
}
