package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pier/pier/internal/gate"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o640))
}

func open(t *testing.T, text string) *Source {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	write(t, path, text)
	s, err := Open(path)
	must(t, err)
	return s
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/broken", `{"mod": 1}`)
	write(t, dir+"/large", strings.Repeat(" ", maxFileSize+1))
	must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	for name, want := range map[string]string{"broken": `"mod"`, "large": "limit of 1 MiB", "pipe": "not a regular file", ".": "not a regular file"} {
		_, err := Open(filepath.Join(dir, name))
		wantError(t, err, want)
	}
}

func TestFileThatAppearsLaterApplies(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	s, err := Open("")
	must(t, err)
	must(t, s.Problem())
	write(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "pier", "config.json"), `{"mode": "ask"}`)
	if got := s.Get().Mode; got != gate.Ask {
		t.Errorf("the mode is %s", got)
	}
}

func TestChangeWithTheSameSizeAndTimeIsSeen(t *testing.T) {
	s := open(t, `{"mode": "open"}`)
	now := time.Now()
	for _, mode := range []gate.Mode{gate.Auto, gate.Plan} {
		write(t, s.Path(), fmt.Sprintf(`{"mode": %q}`, mode))
		must(t, os.Chtimes(s.Path(), now, now))
		if got := s.Get().Mode; got != mode {
			t.Errorf("got %s, want %s", got, mode)
		}
	}
}

func TestLastGoodSettingsOutlastABadFile(t *testing.T) {
	for want, spoil := range map[string]func(path string){
		"not JSON": func(path string) { write(t, path, `{"deny": [`) },
		"is empty": func(path string) { write(t, path, "") },
		"is gone":  func(path string) { must(t, os.Remove(path)) },
	} {
		s := open(t, `{"deny": ["rm *"]}`)
		spoil(s.Path())
		wantError(t, s.Problem(), want)
		wantError(t, s.Allow("/app", []string{"make"}), want)
		if got := s.Get().Deny; !slices.Equal(got, []string{"rm *"}) {
			t.Errorf("%s: deny is %q", want, got)
		}
		write(t, s.Path(), `{}`)
		if s.Problem() != nil || s.Get().Deny != nil {
			t.Errorf("%s: after the repair: %v, %q", want, s.Problem(), s.Get().Deny)
		}
	}
}

func TestAllowKeepsCommentsAndLayout(t *testing.T) {
	const added = `{"/app": {"allow": ["make", "say \"é\""]}}`
	for before, want := range map[string]string{
		"// mine": "// mine\n{\n  \"projects\": " + added + "\n}\n",
		"{\r\n\t\"mode\": \"ask\" // for now\r\n}\r\n":                         "{\r\n\t\"mode\": \"ask\", // for now\r\n\t\"projects\": " + added + "\r\n}\r\n",
		"{\"projects\": {\"/app\": {\"allow\": [\n  \"make\", // safe\n]}}}\n": "{\"projects\": {\"/app\": {\"allow\": [\n  \"make\", // safe\n  \"say \\\"é\\\"\",\n]}}}\n",
	} {
		s := open(t, before)
		must(t, s.Allow("/app", []string{"make", `say "é"`, "make"}))
		if got := content(t, s.Path()); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestAllowHoldsInOneProjectAndEveryModeThatAsks(t *testing.T) {
	s, project, link := open(t, `{"modes": {"auto": {"allow": ["older"]}}}`), t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(project, link))
	must(t, s.Allow(link, []string{"exactly(make)"}))
	other := t.TempDir()
	write(t, filepath.Join(other, FolderFile), fmt.Sprintf(`{"projects": {%q: {"allow": ["*"]}}}`, other))
	for _, c := range []struct {
		cwd  string
		mode gate.Mode
		want string
	}{
		{project, gate.Ask, "exactly(make)"}, {link, gate.Ask, "exactly(make)"}, {project, gate.Auto, "exactly(make) older"},
		{project, gate.Plan, ""}, {other, gate.Ask, ""}, {other, gate.Auto, "older"},
	} {
		settings, err := s.For(c.cwd)
		must(t, err)
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(settings.Rules(c.mode).Allow))), " "); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.cwd, c.mode, got, c.want)
		}
	}
	for text, want := range map[string]string{`{"projects": {"app": {}}}`: "absolute path", `{"deny": ["env(A)"]}`: "only be used under allow"} {
		_, _, _, err := read("f", []byte(text))
		wantError(t, err, want)
	}
}

func TestAllowWritesThroughALinkAndKeepsPermissions(t *testing.T) {
	target, link := open(t, "{}").Path(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(target, link))
	s, err := Open(link)
	must(t, err)
	must(t, s.Allow("/app", []string{"make"}))
	info, err := os.Stat(target)
	must(t, err)
	if !strings.Contains(content(t, target), "make") || info.Mode().Perm() != 0o640 {
		t.Errorf("the target is %v: %s", info.Mode(), content(t, target))
	}
}

func TestConcurrentAllowsLoseNoRule(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.json")
	var writers sync.WaitGroup
	for i := range 8 {
		s, err := Open(path)
		must(t, err)
		writers.Go(func() {
			if err := s.Allow("/app", []string{fmt.Sprint("make t", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := strings.Count(content(t, path), "make t"); got != 8 {
		t.Errorf("%d rules in %s", got, content(t, path))
	}
}

func folder(t *testing.T, s *Source, text string) (string, *Config) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, FolderFile), text)
	c, err := s.For(filepath.Join(dir, "sub", "folder"))
	must(t, err)
	return dir, c
}

func TestFolderCannotLoosen(t *testing.T) {
	s := open(t, `{"mode": "ask", "deny": ["rm *"]}`)
	_, c := folder(t, s, `{"mode": "open", "deny": [], "modes": {"ask": {"allow": ["*"]}}, "planReviewer": "x/y",
		"unattended": {"continue": true, "gateTimeoutMs": 99999999}, "notify": {"webhook": "http://localhost/x"}}`)
	if len(c.Notes) != 1 || !strings.HasSuffix(c.Notes[0], "ignores its modes.ask.allow, planReviewer, notify.webhook") {
		t.Errorf("the notes are %q", c.Notes)
	}
	got := *c
	if got.Notes, got.ceiling = nil, ""; !reflect.DeepEqual(&got, s.Get()) {
		t.Errorf("got %+v", got)
	}
}

func TestFolderTightens(t *testing.T) {
	s := open(t, `{"deny": ["a"], "modes": {"auto": {"deny": ["b"], "allow": ["both", "auto only"]}, "ask": {"allow": ["both", "ask only"]}}}`)
	_, c := folder(t, s, `{"mode": "ask", "deny": ["c"], "modes": {"ask": {"highConsequence": ["d"]}}, "unattended": {"gateTimeoutMs": 0}}`)
	if c.Mode != gate.Ask || c.Limit(gate.Open) != gate.Ask || c.Limit(gate.Plan) != gate.Plan || c.Unattended.GateTimeoutMs != 0 {
		t.Errorf("got %+v", c)
	}
	// Moving a session from auto to ask neither drops auto's denials nor opens what only ask allows.
	want := gate.Rules{Allow: []string{"both"}, HighConsequence: []string{"d"}, Deny: []string{"a", "c", "b"}}
	if got := c.Rules(gate.Auto); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := s.Get(); len(got.Deny) != 1 || got.Limit(gate.Open) != gate.Open {
		t.Errorf("the folder changed the user's settings: %+v", got)
	}
}

func TestBrokenFolderFileLoosensNothing(t *testing.T) {
	s := open(t, "{}")
	dir, _ := folder(t, s, `{"deny": ["rm *"]}`)
	write(t, filepath.Join(dir, FolderFile), "<<<<<<< HEAD")
	c, err := s.For(dir)
	must(t, err)
	if !slices.Equal(c.Deny, []string{"rm *"}) || len(c.Notes) != 1 {
		t.Errorf("deny is %q, with the notes %q", c.Deny, c.Notes)
	}
	_, err = open(t, "{}").For(dir) // it never saw a good version
	wantError(t, err, FolderFile+": not JSON with comments: line 1")
}
