package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pier/pier/internal/gate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

const sample = `// Nothing leaves this machine.
{
  "mode": "ask", // for now
  "deny": ["git push*", "read(café/**)"],
  /* three seconds */
  "unattended": { "gateTimeoutMs": 3000 },
}
`

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	must(t, err)
	want := Default()
	want.Mode, want.Deny, want.Unattended.GateTimeoutMs = gate.Ask, []string{"git push*", "read(café/**)"}, 3000
	for name, text := range map[string]string{
		"clean":               sample,
		"BOM":                 "\ufeff" + sample,
		"UTF-16":              utf16,
		"CRLF":                strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(sample, "\n", "\r"),
		"blank lines":         strings.ReplaceAll(sample, "\n", " \n\n\t"),
		"comment at the end":  sample + "// no line end",
		"case and spaces":     strings.Replace(sample, `"ask"`, `" Ask "`, 1),
		"another whole 3000":  strings.Replace(sample, "3000", "3.0e3", 1),
		"an editor's $schema": strings.Replace(sample, "{", `{"$schema": "config.schema.json",`, 1),
	} {
		_, got, _, err := read("config.json", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got.Schema = ""; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestFileWithoutSettingsGivesTheDefaults(t *testing.T) {
	for _, text := range []string{"", "\n", "\ufeff", "{}", "// later", "/* later */"} {
		if _, got, _, err := read("config.json", []byte(text)); err != nil || !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheKeyAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\n\"colour\": 1}":                       `config.json: line 3: "colour" is not a setting: the keys here are $schema, mode,`,
		`{"Mode": "ask"}`:                           `write "mode"`,
		`{"high_consequence": []}`:                  `write "highConsequence"`,
		`{"unattended": {"gateTimeout": 30}}`:       `"unattended.gateTimeout" is not a setting: write "gateTimeoutMs"`,
		`{"gateTimeoutMs": 5}`:                      "nest it as unattended.gateTimeoutMs",
		`{"workers.max": 5}`:                        "nest it as workers.max",
		`{"allow": []}`:                             "modes.auto.allow",
		`{"modes": {"yolo": {}}}`:                   `"modes.yolo" is not a setting: the keys here are plan, ask, auto, open`,
		`{"deny": ["a"], "deny": []}`:               "deny is set twice",
		`{"mode": "yolo"}`:                          `mode must be one of "plan", "ask", "auto", "open", not "yolo"`,
		`{"mode": null}`:                            "mode must be one of",
		`{"planReviewer": 4}`:                       "planReviewer must be text",
		`{"unattended": []}`:                        "unattended must be an object in { }, not a list",
		`{"unattended": {"gateTimeoutMs": -1}}`:     "unattended.gateTimeoutMs must be a whole number from 0 to",
		`{"unattended": {"gateTimeoutMs": 1.5}}`:    "unattended.gateTimeoutMs must be a whole number",
		`{"unattended": {"gateTimeoutMs": "30"}}`:   "unattended.gateTimeoutMs must be a whole number",
		`{"unattended": {"gateTimeoutMs": 1e999}}`:  "unattended.gateTimeoutMs must be a whole number",
		`{"unattended": {"dialogTimeoutMs": 0}}`:    "unattended.dialogTimeoutMs must be a whole number from 1 to",
		`{"unattended": {"continue": "yes"}}`:       "unattended.continue must be true or false",
		`{"queue": {"steeringMode": "each"}}`:       "queue.steeringMode must be one of",
		`{"notify": {"webhook": "hooks/pier"}}`:     "notify.webhook must be an http or https address",
		`{"deny": "git push*"}`:                     "deny must be a list of rules",
		"{\"deny\": [\"read(my\u00a0notes)\"]}":     "deny[0] holds the invisible character U+00A0",
		"{\"deny\": [\"git\u200b push*\"]}":         "deny[0] holds the invisible character U+200B",
		`{"deny": ["a", 2]}`:                        "deny[1] must be a rule in quotes",
		`{"modes": {"ask": {"allow": ["read(x"]}}}`: "modes.ask.allow[0] is wrong",
		`{"mode": 1, "workers": {"max": 0}}`:        "\nconfig.json: line 1: workers.max must be",
		`[]`:                                        "the file must be an object",
		"{\n\"mode\": \"ask\"\n\"deny\": []}":       "not JSON with comments: line 3",
		`{"mode": "ask"`:                            "not JSON with comments",
		`{} {"deny": ["a"]}`:                        "not JSON with comments",
		"{\"deny\": [\"caf\xe9\"]}":                 "save it as UTF-8",
	} {
		t.Run(text, func(t *testing.T) {
			_, _, _, err := read("config.json", []byte(text))
			wantError(t, err, want)
		})
	}
}

// Whatever is read without error can be given a rule, and keeps its other settings.
func FuzzAllowChangesOnlyTheAllowList(f *testing.F) {
	for _, seed := range []string{sample, "", "//", `{"modes":{"auto":{"allow":["a"/*x*/,/*y*/]}}}`, "{\"modes\":{//\n}}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, want, _, err := read("f", data)
		if err != nil || want.Projects != nil {
			return
		}
		data, err = Change{Add: []Rule{{List: "allow", Project: "/app", Text: "make"}}}.appliedTo("f", data)
		must(t, err)
		want.Projects = map[string]Project{"/app": {Allow: []string{"make"}}}
		if _, got, _, _ := read("f", data); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v from %s", got, data)
		}
	})
}

func FuzzRemoveTakesOnlyItsRule(f *testing.F) {
	f.Add([]byte(`{"deny": [/*a*/"x" /*b*/, "y", // c` + "\n" + `"x",]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, before, _, err := read("f", data)
		if err != nil {
			return
		}
		gone := Rule{List: "deny", Text: "x"}
		data, err = Change{Remove: []Rule{gone}}.appliedTo("f", data)
		must(t, err)
		_, after, _, _ := read("f", data)
		want := slices.DeleteFunc(before.AllRules(), func(r Rule) bool { return r == gone })
		if !slices.Equal(after.AllRules(), want) || after.Revision() != before.Revision() {
			t.Errorf("got %+v from %s", after, data)
		}
	})
}
