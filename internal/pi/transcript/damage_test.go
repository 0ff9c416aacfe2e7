package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestALostEntryHidesNothingElse(t *testing.T) {
	user := func(id, parent string) string { return said(id, parent, "user", "text-"+id) }
	a, b, c, d, e := user("a", ""), user("b", "a"), user("c", "b"), user("d", "c"), user("e", "d")
	const noise = "\x00\x00\x00\n"
	for name, test := range map[string]struct {
		lines   []string
		want    string
		damaged []int
	}{
		"left by a crash":    {[]string{a, torn(user("x", "a")) + "\n", b, torn(c)}, "a b", nil},
		"on another branch":  {[]string{a, noise, user("y", "x"), b}, "a b", nil},
		"cut short":          {[]string{a, torn(b) + "\n", c}, "a b c", []int{3}},
		"the root":           {[]string{noise, b}, "a b", []int{2}},
		"twice":              {[]string{a, noise, c, noise, e}, "a b c d e", []int{3, 5}},
		"two in a row":       {[]string{a, noise, noise, d}, "a c d", []int{3, 4}},
		"gone after a crash": {[]string{a, `{"ty` + "\n", b, d}, "a b c d", []int{5}},
		"opening a branch":   {[]string{a, user("x", "a"), torn(b) + "\n", c}, "a b c", []int{4}},
		"under two branches": {[]string{a, noise, user("x", "b"), c}, "a b c", []int{3}},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, append([]string{head}, test.lines...)...)
			if got := must(Damage(path)); !slices.Equal(got, test.damaged) {
				t.Errorf("the damaged lines are %v", got)
			}
			var markdown, lines strings.Builder
			if err := errors.Join(Export(&markdown, "", []string{path}, "md"), Export(&lines, "", []string{path}, "jsonl")); err != nil {
				t.Fatal(err)
			}
			copies := []string{must(Fork(Folder{t.TempDir(), true}, "/work", []string{path}, "")), write(t, lines.String())}
			for i, file := range append(copies, path) {
				for limit := 1; limit < 4; limit++ {
					if got := ids(readAll(limit, file)); got != test.want {
						t.Errorf("file %d in pages of %d: got %s", i, limit, got)
					}
				}
				if file != path && must(Damage(file)) != nil {
					t.Errorf("copy %d is still damaged", i)
				}
			}
			for _, m := range readAll(9, path) {
				text := must(NewReader().Message("s", []string{path}, m.ID)).Content[0].Text
				names := func(n int) bool { return strings.Contains(text, fmt.Sprintf(" %d of `%s`", n, path)) }
				if !strings.Contains(markdown.String(), text) || (m.Role == "custom") != slices.ContainsFunc(test.damaged, names) {
					t.Errorf("%s %q, exported as\n%s", m.Role, text, &markdown)
				}
			}
		})
	}
}

// BenchmarkHealthyFile reads a healthy file of 11 MB.
func BenchmarkHealthyFile(b *testing.B) {
	lines, parent := []string{head}, ""
	for i := range 5000 {
		id, role := fmt.Sprint(i), []string{"user", "assistant", "toolResult", "assistant"}[i%4]
		text := strings.Repeat("A line of the length that code and prose often have in here.\n", 32)
		more := `"isError":false`
		if role == "assistant" {
			more = dollar
		}
		lines, parent = append(lines, said(id, parent, role, text, more)), id
	}
	path := write(b, lines...)
	b.Run("damage", func(b *testing.B) {
		for b.Loop() {
			must(Damage(path))
		}
	})
	b.Run("summary", func(b *testing.B) {
		for b.Loop() {
			Summarize(path)
		}
	})
	b.Run("no children", func(b *testing.B) {
		for b.Loop() {
			Children{}.Count(path)
		}
	})
}
