package markdown

import (
	"strings"
	"testing"
)

func TestAFenceOutrunsItsText(t *testing.T) {
	for text, length := range map[string]int{"a `b` ``": 3, "```": 4, "```` a ``` b `````": 6, "``` ````": 5} {
		fence := strings.Repeat("`", length)
		if got := Fenced("sh", text+"\n"); got != fence+"sh\n"+text+"\n"+fence {
			t.Errorf("got %q", got)
		}
	}
}

func TestASpanOutrunsItsText(t *testing.T) {
	for text, want := range map[string]string{"*a*": "`*a*`", "`a": "`` `a ``", "a``b`": "``` a``b` ```"} {
		if got := Code(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzNoTextClosesItsFence(f *testing.F) {
	f.Add("``` a ````")
	f.Fuzz(func(t *testing.T, text string) {
		if fence, _, _ := strings.Cut(Fenced("", text), "\n"); len(fence) < 3 || strings.Contains(text, fence) {
			t.Errorf("the fence is %q", fence)
		}
	})
}
