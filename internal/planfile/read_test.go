package planfile

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// brief shows rows with " + " in place of what introduces their context.
func brief(plan client.PlanPreview) rows {
	all := shown(Plan{Rows: plan.Rows})
	for i := range all {
		all[i] = strings.Replace(all[i], notesIntro+"\n\n", " + ", 1)
	}
	return all
}

var fresh = client.PlanOptions{Fresh: true}

var documents = []struct {
	name, file, rule string
	options          client.PlanOptions
	rows, skipped    rows
}{
	{
		name: "bullets beside boxes", rule: byBoxes,
		file: "# Garden\n## Beds\n- [ ] dig\n  - deep\n- /compact\n- [-] sow\n## Remember\n- Frost until May",
		rows: rows{"dig\n- deep + ## Remember\n- Frost until May", "/compact", "[-] sow"},
	},
	{
		name: "phases", rule: byBoxes, options: fresh, skipped: rows{"T1 a"},
		file: "---\ndescription: x\n---\n# G\nAll.\n\n---\n## Phase 1\n- [x] T1 a\n---\n## Phase 2\nWhy.\n- [ ] T2 b\n- [ ] T3 c\n\n**Check**: ok\n---\n## Phase 3\n- [ ] T4 d\n## Order\n### User Story 1\n- first",
		rows: rows{
			"T2 b + # G\nAll.\n\n### User Story 1\n- first\n\n## Phase 2\nWhy.\n\n**Check**: ok", "/new",
			"T3 c + # G\nAll.\n\n### User Story 1\n- first\n\n## Phase 2\nWhy.\n\n**Check**: ok", "/new",
			"T4 d + # G\nAll.\n\n### User Story 1\n- first",
		},
	},
	{
		name: "task headings", rule: byTasks, skipped: rows{"Task 1: a", "Task 4: d ✅"},
		file: "# G\nAim.\n\n---\n## Task 1: a\n- [x] s\n## Task 2: b\n- f.go\n### Step 1\n- [x] s\n- [ ] t\n```\n## Task 9\n```\n- /verify make\n\n---\n## Task 3: c\ntext\n## Task 4: d ✅\n## Success criteria\n- [ ] fast",
		rows: rows{"Task 2: b\n- f.go\n### Step 1\n- [x] s\n- [ ] t\n```\n## Task 9\n``` + # G\nAim.\n\n## Success criteria\n- [ ] fast", "/verify make", "Task 3: c\ntext"},
	},
	{name: "a list of the tasks", rule: byTasks, file: "- [x] Task 1\n- [ ] Task 2\n## Task 1\na\n## Task 2\nb", rows: rows{"Task 2\nb + - [x] Task 1\n- [ ] Task 2"}, skipped: rows{"Task 1"}},
	{name: "boxes in headings", rule: byTasks, file: "## [x] a\n- b\n## [ ] c\n- d", rows: rows{"c\n- d"}, skipped: rows{"[x] a"}},
	{name: "all done", rule: byBoxes, file: "# G\n## Why\n- Food\n## Beds\n- [x] dig", skipped: rows{"dig", "## Why\n- Food"}},
	{name: "only what is done has a box", rule: byItems, file: "## Done\n- [x] a\n## To do\n- b", rows: rows{"b"}, skipped: rows{"a"}},
	{name: "notes of a plain list", rule: byItems, file: "# G\n1. a\n2. b\n\nNotes\n-----\n- c", rows: rows{"a + ## Notes\n- c", "b"}},
	{name: "an opening after /new", rule: byItems, file: "Be brief.\n- a\n- b\n- /new\n- /fix x\n- /a.go is slow", rows: rows{"a + Be brief.", "b", "/new", "/fix x", "/a.go is slow + Be brief."}},
	{name: "parts of one rank", rule: bySeparators, file: "# A\nx\n---\n# B\n- [ ] y\n- [ ] z", rows: rows{"# A\nx", "# B\n- [ ] y\n- [ ] z"}},
	{name: "parts with a command", rule: bySeparators, file: "# A\nx\n---\n## B\n- [ ] y\n---\n`/compact`", rows: rows{"# A\nx", "## B\n- [ ] y", "/compact"}},
	{name: "backticks", rule: byItems, file: "Hi.\n- `/verify false`\n- `/verify` is slow", rows: rows{"/verify false", "Hi.\n\n`/verify` is slow"}},
	{
		name: "stories", rule: byStories, options: fresh, skipped: rows{"1: a"},
		file: `{"project": "G", "stories": [{"id": 1, "title": "a", "passes": true}, {"title": "c", "priority": 2, "notes": ""},
			{"title": "b", "criteria": ["x", "y"], "priority": 1, "status": "open"}]}`,
		rows: rows{"b\n\ncriteria:\n- x\n- y\npriority: 1 + project: G", "/new", "c\n\npriority: 2 + project: G"},
	},
	{name: "stories in a fence", rule: byStories, file: "```json\n[{\"title\": \"a\", \"passes\": false}]\n```", rows: rows{"a"}},
	{name: "prose that starts as JSON", rule: byFile, file: `{"a": 1} is refused`, rows: rows{`{"a": 1} is refused`}},
	{
		name: "every option", rule: byItems,
		options: client.PlanOptions{Verify: "make", Tries: new(2), Commit: true, Fresh: true, KeepGoing: true},
		file:    "- /model x\n- a\n- [steer] s\n- /sleep 1s\n- b\n- /commit B\n- /new\n- c\n- /until --tries 9 make\n- d\n- /verify lint",
		rows: rows{
			"/keep-going", "/model x", "a", ">s", "/until --tries 2 make", "/commit", "/sleep 1s",
			"/new", "b", "/until --tries 2 make", "/commit B", "/new", "c", "/until --tries 9 make", "/commit",
			"/new", "d", "/verify lint", "/until --tries 2 make", "/commit", "/keep-going off",
		},
	},
	{name: "options with nothing to do", rule: byBoxes, options: client.PlanOptions{KeepGoing: true}, file: "- [x] a", skipped: rows{"a"}},
}

func TestRead(t *testing.T) {
	for _, d := range documents {
		t.Run(d.name, func(t *testing.T) {
			for saving, save := range savings {
				plan, err := Read(client.Plan{Plan: save(d.file), PlanOptions: d.options})
				if err != nil || !slices.Equal(brief(plan), d.rows) || plan.Rule != d.rule || !slices.Equal(plan.Skipped, d.skipped) {
					t.Fatalf("%s: got %q by %s, skipped %q, %v\nwant %q", saving, brief(plan), plan.Rule, plan.Skipped, err, d.rows)
				}
				if again, err := Parse(Format(plan.Rows)); len(d.rows) > 0 && !slices.Equal(again.Rows, plan.Rows) {
					t.Fatalf("reads back as %q, %v", again.Rows, err)
				}
			}
		})
	}
}

func TestRowsThatLookLikeADocumentReadBack(t *testing.T) {
	want := []client.PlanRow{followUp("# A\nx"), followUp("## Task 1\n- [ ] y")}
	if got, err := Parse(Format(want)); !slices.Equal(got.Rows, want) {
		t.Errorf("got %q, %v", got.Rows, err)
	}
}

func TestReadRefusals(t *testing.T) {
	for want, plan := range map[string]client.Plan{
		"either plan or rows":      {},
		"tries needs verify":       {Plan: "a", PlanOptions: client.PlanOptions{Tries: new(1)}},
		"line 2 is not valid JSON": {Plan: "{\"stories\": [\n{\"title\": \"a\"},]}"},
		"no list of stories":       {Plan: `{"name": "a"}`},
		"that its options add":     {Plan: strings.Repeat("- a\n", queue.MaxRows), PlanOptions: fresh},
		"counting its context":     {Plan: strings.Repeat("word ", 1<<16) + strings.Repeat("\n- a", 2000), PlanOptions: fresh},
	} {
		if _, err := Read(plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckNames(t *testing.T) {
	for _, c := range []struct {
		file, name, nearest string
		asks                int
	}{
		{file: "- /etc/hosts is wrong\n- /tmp is full\n- /README.md is old\n- /verify x\n- /reload\n- /later"},
		{file: "- /fix a\n- /pi:fix\n- /skill:tidy", asks: 1},
		{file: "- /verfy false", name: "verfy", nearest: "verify", asks: 1},
		{file: "- `/clear`", name: "clear", nearest: "new", asks: 1},
		{file: "- /tidy", name: "tidy", nearest: "skill:tidy", asks: 1},
		{file: "- /deploy", name: "deploy", asks: 1},
		{file: "- /pier:comit", name: "pier:comit", nearest: "commit"},
	} {
		plan, _ := Parse(c.file)
		asks, got := 0, &NameError{}
		err := CheckNames(plan.Rows, func() ([]client.Command, bool, error) {
			asks++
			return []client.Command{{Name: "fix"}, {Name: "skill:tidy"}}, false, nil
		})
		if errors.As(err, &got) != (c.name != "") || got.Name != c.name || got.Nearest != c.nearest || asks != c.asks {
			t.Errorf("%q: %v, after asking %d times", c.file, err, asks)
		}
	}
}

func TestContextComesOffAgain(t *testing.T) {
	plan, err := Parse("- [ ] a\n  b\n# G\n## Notes\nc")
	if err != nil || !strings.HasSuffix(plan.Rows[0].Text, "c") || WithoutContext(plan.Rows[0].Text) != "a\nb" {
		t.Fatalf("got %q, %v", plan.Rows, err)
	}
	if got := WithoutContext(plan.Rows[0].Text[:20]); got != "a\nb" {
		t.Errorf("of a row's start, got %q", got)
	}
}

func TestACommandThatCannotWorkIsRefusedBeforeTheNight(t *testing.T) {
	for _, row := range []string{"/sleep until 25:00", "/until", "/until --tries x make", "/keep-going of"} {
		if _, err := Read(client.Plan{Plan: "- a\n- " + row}); err == nil || !strings.HasPrefix(err.Error(), "row 2: ") {
			t.Errorf("%s: %v", row, err)
		}
	}
}
