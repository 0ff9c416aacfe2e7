package word

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"git push*", "git push --force", true},
		{"git push*", "git pull", false},
		{"*.lock", "a.lock.lock", true},
		{"*.lock", "a.lock.b", false},
		{"a?c", "aéc", true},
		{"a?c", "ac", false},
		{`a\*`, "a*", true},
		{`a\*`, "ab", false},
		{`a\*`, "a", false},
		{`a\`, `a\`, false},
		{"**", "", true},
		{"", "a", false},
	} {
		if got := Match(c.pattern, c.text); got != c.want {
			t.Errorf("%q on %q: got %t", c.pattern, c.text, got)
		}
	}
}

func TestAnyHidesNothingThatMatters(t *testing.T) {
	for other, want := range map[string]string{
		"a.go": "a.go", "./sub/b.go": Name, "*.go": Name,
		"-rf": Unknown, "/etc": Unknown, "~/a": Unknown, ".env": Unknown, "sub/../..": Unknown, "*": Unknown, "": Unknown,
		Content: Content, Content + Secret: Secret, Secret + Fetched: Fetched,
	} {
		if got := Any("a.go", other); got != want {
			t.Errorf("with %q: got %q, want %q", other, got, want)
		}
	}
}

func TestOutsideTextCannotPoseAsAName(t *testing.T) {
	if posing := Name + "/a"; Wild(posing) || !StartsWild(Literal(posing)) || Known(posing) || Show(posing) != "…/a" {
		t.Errorf("%q becomes %q", posing, Literal(posing))
	}
}

func TestJoinKeepsParents(t *testing.T) {
	for _, c := range [][3]string{{"link/", "../a", "link/../a"}, {"a", "/b", "/b"}, {".", "b", "b"}, {"a", ".", "a"}} {
		if got := Join(c[0], c[1]); got != c[2] {
			t.Errorf("%q in %q: got %q", c[1], c[0], got)
		}
	}
}
