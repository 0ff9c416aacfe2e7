package planfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// shown returns each row's text, after ">" if it is a steer.
func shown(plan Plan) (rows []string) {
	for _, row := range plan.Rows {
		if row.Lane == queue.Steer {
			row.Text = ">" + row.Text
		}
		rows = append(rows, row.Text)
	}
	return rows
}

type rows = []string

var examples = []struct {
	name, file string
	rows       rows
	title      string
	skipped    rows
}{
	{name: "no list", file: "\n# Fix it\n\nAll of it.\n", rows: rows{"# Fix it\n\nAll of it."}},
	{name: "separators", file: "a\n---\nb\n- c\n- d\n\n --- \ne", rows: rows{"a", "b\n- c\n- d", "e"}},
	{name: "empty sections", file: "---\na\n---\n\n---\nb\n---\n", rows: rows{"a", "b"}},
	{name: "a heading above sections", file: "# Night\n---\na\n---\nb", rows: rows{"a", "b"}, title: "Night"},
	{name: "headings as rows", file: "# a\n---\n# b", rows: rows{"# a", "# b"}},
	{name: "a ticked section", file: "- [ ] a\n- [x] b\n---\n## Done\n- [x] c\n- [x] d\n---\nUndo\n- [x] e", rows: rows{"- [ ] a\n- [x] b", "Undo\n- [x] e"}, skipped: rows{"c", "d"}},
	{name: "only ticked sections", file: "# Night\n---\n- [x] a", title: "Night", skipped: rows{"a"}},
	{name: "a separator in a fence", file: "a\n````md\n```\n---\n````\n---\n~~~\n---\n~~~", rows: rows{"a\n````md\n```\n---\n````", "~~~\n---\n~~~"}},
	{name: "inline code is no fence", file: "```a``` b\n---\nc", rows: rows{"```a``` b", "c"}},
	{name: "a list in a fence", file: "Use\n```\n- a\n- b\n```", rows: rows{"Use\n```\n- a\n- b\n```"}},
	{name: "front matter", file: "---\ntitle: \"Night\"\ntags:\n  - x\n---\n- a\n- b", rows: rows{"a", "b"}, title: "Night"},
	{name: "a first row with a colon", file: "---\nfix: the bug\n---\nb", rows: rows{"fix: the bug", "b"}},

	{name: "bullets", file: "- a\n* b\n+ c\n• d\n–\u00a0e\n-\tf\n•g", rows: rows{"a", "b", "c", "d", "e", "f", "g"}},
	{name: "numbers", file: " 9. a\n10. b\n11) c\n(12) d\n13、e", rows: rows{"a", "b", "c", "d", "e"}},
	{name: "not items", file: "-v is a flag\n*so* is this\n1.5 is a number\n[x](y)", rows: rows{"-v is a flag\n*so* is this\n1.5 is a number\n[x](y)"}},
	{name: "letters", file: "Tasks:\na) one\n   a) x\n   b) y\nb) two\n  - z\n(c)\u00a0three\nD. four", rows: rows{"one\na) x\nb) y", "two\n- z", "three", "four"}, title: "Tasks"},
	{name: "letters in an item", file: "1. Do either\na) x\nb) y\n2. two", rows: rows{"Do either\na) x\nb) y", "two"}},
	{name: "initials", file: "A. Smith asked.\nC. Jones agreed.", rows: rows{"A. Smith asked.\nC. Jones agreed."}},
	{name: "numbers without a space", file: "1.Fix a\n2.Fix b\n3. three\n4)four\n5.修复\n6./compact\n7.[x] done", rows: rows{"Fix a", "Fix b", "three", "four", "修复", "/compact"}, skipped: rows{"done"}},
	{name: "names that start with a number", file: "Compare\n1.txt and\n2.txt with\n4.x", rows: rows{"Compare\n1.txt and\n2.txt with\n4.x"}},
	{name: "boxes", file: "- [ ] a\n- [x] b\n  - [ ] b1\n1. [X] c\n[ ] d\n☐ e\n☑ f\n- [] g", rows: rows{"a", "d", "e", "g"}, skipped: rows{"b\n- [ ] b1", "c", "f"}},
	{name: "all ticked", file: "- [x] a\n\nThanks", skipped: rows{"a", "Thanks"}},
	{name: "colours", file: "\x1b[32m- a\x1b[0m\n- b", rows: rows{"a", "b"}},
	{name: "empty items", file: "- a\n-\n- [ ]\n- b", rows: rows{"a", "b"}},
	{name: "nesting", file: "1. a\n  - a1\n    - a2\n\n  more\n2. b\n\t- [x] b1", rows: rows{"a\n- a1\n  - a2\n\nmore", "b\n- [x] b1"}},
	{name: "a lone dash", file: "a\n—\nb", rows: rows{"a\n\nb"}},
	{name: "wrapped lines", file: "- [x] drop the old\ntable\n- run these\nin this order:\n- b\nlater:\n- c", rows: rows{"run these\nin this order:", "b", "c"}, title: "later", skipped: rows{"drop the old\ntable"}},
	{name: "nesting after prose", file: "1. a\n\nIt must handle:\n  - x\n  - y\n2. b\n```\nz\n```\n   - b1\n# Two\n  - c", rows: rows{"a\n\nIt must handle:\n- x\n- y", "b\n```\nz\n```\n- b1", "c"}, title: "Two"},
	{name: "an indented list", file: "    - a\n      - a1\n    - b", rows: rows{"a\n- a1", "b"}},
	{name: "a fence in an item", file: "- a\n  ```\n  - x\n\n    y\n  ---\n  ```\n- b", rows: rows{"a\n```\n- x\n\n  y\n---\n```", "b"}},
	{name: "a fence that opens an item", file: "- ```\n    x\n  - y\n  ```\n- b", rows: rows{"```\n  x\n- y\n```", "b"}},
	{name: "an unindented fence", file: "- a\n```\n  x\n- y\n```\n- b", rows: rows{"a\n```\n  x\n- y\n```", "b"}},
	{name: "a comment", file: "- a\n<!--\n- old\n-->\n- b", rows: rows{"a\n<!--\n- old\n-->", "b"}},

	{name: "headings", file: "# Night\n\n## One\n- a\n\n## Two\n- b", rows: rows{"a", "b"}, title: "Night"},
	{name: "a heading of prose", file: "# Night\n## Out of scope\nThe database.\n## Empty\n## Tasks\n- a", rows: rows{"## Out of scope\nThe database.\n\na"}, title: "Night"},
	{name: "an underlined heading", file: "Night\n=====\n\n- a\n\n* * *\n\n- b", rows: rows{"a", "b"}, title: "Night"},
	{name: "labels", file: "To do:\n- a\n\n**Later:**\n\n- b\nLast:\n- c", rows: rows{"a", "b", "c"}, title: "To do"},
	{name: "a sentence with a colon", file: "Do all of these without touching the API:\n- a\n- b", rows: rows{"Do all of these without touching the API:\n\na", "b"}},
	{name: "prose", file: "# T\nFirst.\n- a\nwrapped\n- b\n\nAfter b.\n## Two\nBefore c.\n- c\n\n## Notes\nLast.", rows: rows{"First.\n\na\nwrapped", "b\n\nAfter b.", "Before c.\n\nc\n\n## Notes\nLast."}, title: "T"},
	{name: "prose passes a ticked item", file: "First.\n- [x] a\n- b", rows: rows{"First.\n\nb"}, skipped: rows{"a"}},
	{name: "prose never joins a command", file: "First.\n- /model beta\n- a\n- /verify make\nThanks", rows: rows{"/model beta", "First.\n\na\n\nThanks", "/verify make"}},
	{name: "prose among commands alone", file: "- /compact\n\nThanks", rows: rows{"/compact", "Thanks"}},
	{name: "a path is no command", file: "- /src/a.go is slow\n\nThanks", rows: rows{"/src/a.go is slow\n\nThanks"}},

	{name: "steers", file: "First.\n- [Steer] a\n- [steer](link)\n- [ ] [steer] /model beta", rows: rows{">First.\n\na", "[steer](link)", ">/model beta"}},
	{name: "quoting", file: `[quoted] "a\n---\n"` + "\n---\n[quoted] b", rows: rows{"a\n---\n", "[quoted] b"}},
}

// savings are the ways in which editors store the same text.
var savings = map[string]func(string) string{
	"plain":       func(s string) string { return s },
	"CRLF":        strings.NewReplacer("\n", "\r\n").Replace,
	"CR":          strings.NewReplacer("\n", "\r").Replace,
	"BOM":         func(s string) string { return "\uFEFF" + s },
	"blank lines": func(s string) string { return "\n \n" + s + "\n\n\t\n" },
	"UTF-16": func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	},
}

func TestParse(t *testing.T) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			for saving, save := range savings {
				plan, err := Parse(save(e.file))
				if err != nil || !slices.Equal(shown(plan), e.rows) || plan.Title != e.title || !slices.Equal(plan.Skipped, e.skipped) {
					t.Fatalf("%s: got %q, title %q, skipped %q, %v\nwant %q", saving, shown(plan), plan.Title, plan.Skipped, err, e.rows)
				}
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{" \n---\n", "empty"},
		{"- a\n- caf\xe9", "line 2 is not UTF-8"},
		{"\uFEFF- a\n- caf\xe9", "line 2 is not UTF-8"},
		{"-\x00 \x00a\x00", "line 1 is not UTF-8"},
		{strings.Repeat("- a\n", queue.MaxRows+1), "at most 5000 rows"},
		{strings.Repeat("- [x] a\n", 3*queue.MaxRows) + "- b", "at most 5000 rows"},
		{strings.Repeat("-\n", 3*queue.MaxRows) + "- b", "at most 5000 rows"},
		{strings.Repeat("a\n---\n", 3*queue.MaxRows), "at most 5000 rows"},
		{strings.Repeat("a\n", 2_000_001), "at most 2 million lines"},
		{"a\n---\n" + strings.Repeat("b", queue.MaxRowText+1), "row 2 is too long"},
	} {
		if _, err := Parse(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Parse(%.30q) = %v, want %q", c.file, err, c.want)
		}
	}
}

func TestFormatIsReadable(t *testing.T) {
	got := Format([]client.PlanRow{{Text: "a\n- b"}, {Lane: queue.Steer, Text: "c"}, {Text: "d\n---\ne"}})
	if want := "a\n- b\n\n---\n\n[steer] c\n\n---\n\n[quoted] \"d\\n---\\ne\"\n\n---\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFormatReadsBack(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", " ", "\n", "\r", "---", "```", "- ", "# ", "[steer] ", "[quoted] ", `"`, "<!--", "\uFEFF", "\x00", "title: x"})
	row := rapid.Custom(func(t *rapid.T) client.PlanRow {
		return client.PlanRow{
			Lane: rapid.SampledFrom([]queue.Lane{queue.Steer, queue.FollowUp}).Draw(t, "lane"),
			Text: strings.Join(rapid.SliceOfN(piece, 1, 8).Draw(t, "text"), ""),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(row, 1, 6).Draw(t, "rows")
		if got, err := Parse(Format(want)); err != nil || !slices.Equal(got.Rows, want) {
			t.Fatalf("got %q, %v", got.Rows, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, e := range examples {
		f.Add(e.file)
	}
	for _, d := range documents {
		f.Add(d.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		plan, err := Parse(file)
		if err != nil || len(plan.Rows) == 0 {
			return
		}
		if again, err := Parse(Format(plan.Rows)); err != nil || !slices.Equal(again.Rows, plan.Rows) {
			t.Fatalf("%q reads back as %q, %v", plan.Rows, again.Rows, err)
		}
		const sentence = "This sentence is no title, and must survive."
		if !utf8.ValidString(file) {
			return // UTF-16
		}
		plan, err = Parse(file + "\n\n" + sentence)
		if all := fmt.Sprint(plan.Rows, plan.Skipped); err == nil && !strings.Contains(all, sentence) {
			t.Fatalf("prose was dropped: %s", all)
		}
	})
}

// Options choose another way through a list than Parse takes.
func FuzzReadWithOptions(f *testing.F) {
	for _, d := range documents {
		f.Add(d.file, true)
	}
	f.Add("- a\n- [steer] b\n- /commit B\n- /new\n- /verfy c", false)
	f.Fuzz(func(t *testing.T, file string, fresh bool) {
		plan, err := Read(client.Plan{Plan: file, PlanOptions: client.PlanOptions{Verify: "make", Commit: true, KeepGoing: true, Fresh: fresh}})
		if err != nil {
			return
		}
		for _, task := range tasks(plan.Rows) {
			rows := plan.Rows[task.start:task.end]
			checked := slices.ContainsFunc(rows, isNamed("until")) || slices.ContainsFunc(rows, isNamed("verify"))
			if !checked || !slices.ContainsFunc(rows, isNamed("commit")) {
				t.Fatalf("the task %q lacks its check or its commit", rows)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	file := "# Night\n" + strings.Repeat("- [ ] Fix the next failing test\n  - and say why it failed\n", queue.MaxRows)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := Parse(file); err != nil {
			b.Fatal(err)
		}
	}
}
