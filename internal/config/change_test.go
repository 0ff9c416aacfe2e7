package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func set(key string, value any) Change { return Change{Set: map[string]any{key: value}} }

func TestChangeKeepsCommentsLayoutAndEncoding(t *testing.T) {
	change := Change{
		Set:    map[string]any{"mode": "plan", "unattended.gateTimeoutMs": 0.0, "budget.cost": 2.5, "notify.webhook": "https://example.com/?a&b"},
		Remove: []Rule{{List: "deny", Text: "git push*"}, {List: "allow", Mode: "ask", Text: "never there"}},
		Add:    []Rule{{List: "deny", Text: "rm *"}},
	}
	const want = `// Nothing leaves this machine.
{
  "mode": "plan", // for now
  "deny": ["read(café/**)", "rm *"],
  /* three seconds */
  "unattended": { "gateTimeoutMs": 0 },
  "budget": {"cost": 2.5},
  "notify": {"webhook": "https://example.com/?a&b"},
}
`
	for name, saved := range map[string]func(string) string{
		"clean":        func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			must(t, err)
			return text
		},
	} {
		s := open(t, saved(sample))
		for range 2 {
			must(t, s.Apply(change))
		}
		if got := content(t, s.Path()); got != saved(want) || s.Get().Budget.Cost != 2.5 {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestRemovingARuleLosesNoComment(t *testing.T) {
	for before, want := range map[string]string{
		`["x"]`:                              `[]`,
		`["a", "x", "b", "x"]`:               `["a", "b"]`,
		`["x" /*1*/, /*2*/ "a"]`:             `[ /*1*//*2*/ "a"]`,
		"[\n  \"a\",\n  \"x\",\n]":           "[\n  \"a\",\n]",
		"[\n  \"a\", // 1\n  \"x\"\n]":       "[\n  \"a\" // 1\n]",
		"[\n  \"a\", // 1\n  \"x\"]":         "[\n  \"a\" // 1\n  ]",
		"[\n  // 1\n  \"x\",\n  \"a\"\n]":    "[\n  // 1\n  \"a\"\n]",
		"[\n  \"x\", // 1\n  \"a\", // 2\n]": "[\n  // 1\n  \"a\", // 2\n]",
		"[\n  \"a\", // 1\n  \"x\", // 2\n]": "[\n  \"a\", // 1\n  // 2\n]",
	} {
		file := func(list string) string { return `{"projects": {"/app/": {"allow": ` + list + "}}}\n" }
		got, err := Change{Remove: []Rule{{List: "allow", Project: "/app", Text: "x"}}}.appliedTo("f", []byte(file(before)))
		if err != nil || string(got) != file(want) {
			t.Errorf("%q: got %q, %v", before, got, err)
		}
	}
}

func TestABadValueIsNamedAndChangesNothing(t *testing.T) {
	s := open(t, sample)
	for want, change := range map[string]Change{
		"mode":                       {Set: map[string]any{"budget.cost": 1, "mode": "yolo"}},
		"mode.x":                     set("mode.x", 1),
		"deny":                       set("deny", "a"),
		"sandbox":                    set("sandbox", []any{}),
		"budget.cost":                set("budget.cost", -1),
		"budget.timeMs":              set("budget.timeMs", nil),
		"unattended.dialogTimeoutMs": set("unattended.dialogTimeoutMs", 0),
		"notify.webhook":             set("notify.webhook", "hooks.example.com/s3cret"),
		"deny[2]":                    {Add: []Rule{{List: "deny", Text: "read(x"}}},
		"modes.ask.allow[0]":         {Add: []Rule{{List: "allow", Mode: "ask", Text: "git\u200b push"}}},
		"project":                    {Add: []Rule{{List: "deny", Project: "/app", Text: "a"}}},
		`"projects.app"`:             {Add: []Rule{{List: "allow", Project: "app", Text: "a"}}},
	} {
		refused, ok := errors.AsType[*ValueError](s.Apply(change))
		if !ok || refused.Key != want || strings.Contains(refused.Fault, "s3cret") || content(t, s.Path()) != sample {
			t.Errorf("%s: got %v, and the file\n%s", want, refused, content(t, s.Path()))
		}
	}
}

func TestErrorsDoNotQuoteAWebhook(t *testing.T) {
	for _, text := range []string{`{"notify": "https://a/s3cret"}`, `{"notify": {"webhook": "a/s3cret"}}`, `{"notify": {"webhook": "https://a/s3cret\q"}}`} {
		if _, _, _, err := read("f", []byte(text)); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAnEditInBetweenIsNotOverwritten(t *testing.T) {
	s := open(t, `{"mode": "ask"}`)
	change := set("mode", "open")
	change.Revision = s.Get().Revision()
	write(t, s.Path(), `{"mode": "plan"}`)
	if err := s.Apply(change); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	write(t, s.Path(), `{"mode": "ask", "deny": ["a"]} // by hand`)
	must(t, s.Apply(change))
	if got := content(t, s.Path()); got != `{"mode": "open", "deny": ["a"]} // by hand`+"\n" {
		t.Errorf("got %s", got)
	}
	must(t, os.Chmod(s.Path(), 0o444))
	wantError(t, s.Apply(set("mode", "ask")), "read-only")
}

func TestALinkToAMissingFileStaysALink(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Symlink("dotfiles/pier.json", filepath.Join(dir, "config.json")))
	s, err := Open(filepath.Join(dir, "config.json"))
	must(t, err)
	must(t, s.Apply(set("mode", "ask")))
	if got := content(t, filepath.Join(dir, "dotfiles", "pier.json")); got != "{\n  \"mode\": \"ask\"\n}\n" || s.Get().Mode != "ask" {
		t.Errorf("got %q", got)
	}
}
