package transcript

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRoot(t *testing.T) {
	agent := t.TempDir()
	add(t, filepath.Join(agent, "settings.json"), `{"sessionDir":"~/kept"}`)
	for variables, want := range map[string]Folder{
		"":                             {Dir: "/nobody/.pi/agent/sessions"},
		"PI_CODING_AGENT_DIR=~/agent":  {Dir: "/nobody/agent/sessions"},
		"PI_CODING_AGENT_DIR=" + agent: {"/nobody/kept", true},
		"PI_CODING_AGENT_DIR=" + agent + " PI_CODING_AGENT_SESSION_DIR=here": {"here", true},
	} {
		if got := Root(strings.Fields("HOME=/nobody " + variables)); got != want {
			t.Errorf("%s: got %+v", variables, got)
		}
	}
}

func TestScanListsWhatWasSpokenIn(t *testing.T) {
	root := Folder{Dir: filepath.Join(t.TempDir(), "sessions")}
	if got := must(Scan(root, nil)); len(got) > 0 {
		t.Errorf("a missing folder holds %v", got)
	}
	session := func(lines ...string) string {
		path := must(Create(root, "/my/project"))
		add(t, path, lines...)
		return path
	}
	hello := said("a", "", "user", "  Fix\nthe "+strings.Repeat("é", 100))
	plain, known := session(hello), session(hello)
	session(hello, entry("session_info", "b", "a", `"name":"Old"`), entry("session_info", "c", "b", `"name":"Night"`))
	session()
	add(t, filepath.Join(filepath.Dir(plain), "broken.jsonl"), "{\n", hello)

	got := must(Scan(root, func(file string) bool { return file == known }))
	if len(got) != 2 || got[0].File != plain || got[0].Cwd != "/my/project" || got[0].Title != "Fix the "+strings.Repeat("é", 72)+"…" || got[1].Title != "Night" {
		t.Fatalf("got %+v", got)
	}
	if filepath.Base(filepath.Dir(plain)) != "--my-project--" || !strings.HasSuffix(plain, "Z_"+got[0].ID+".jsonl") {
		t.Errorf("pi would not name a file %s", plain)
	}
}

func TestFork(t *testing.T) {
	root := Folder{t.TempDir(), true}
	files := []string{
		write(t, head, said("a", "", "user", "a"), said("x", "a", "user", "x"), said("b", "a", "user", "b"), said("c", "b", "user", "c")),
		write(t, head, said("d", "", "user", "d"), torn(said("e", "d", "user", "e"))),
	}
	for entryID, want := range map[string]string{"": "d", "b": "a b", "x": "a x"} {
		path := must(Fork(root, "/work", files, entryID))
		text := string(must(os.ReadFile(path)))
		if got := ids(readAll(9, path)); got != want || strings.Count(text, "\n") != 1+len(strings.Fields(want)) || strings.Contains(text, `"id":"first"`) {
			t.Errorf("fork at %q: got %s", entryID, text)
		}
	}
	if _, err := Fork(root, "/work", files, "e"); !errors.Is(err, ErrNotFound) || len(must(os.ReadDir(root.Dir))) != 3 {
		t.Errorf("fork at a torn line: %v", err)
	}
}
