package transcript

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func TestSearch(t *testing.T) {
	path := write(t, head,
		said("a", "", "user", strings.Repeat("Ⱥ", 50)+" The <ÉCLAIR>\nrecipe"),
		said("b", "a", "assistant", "needs butter"),
		said("c", "b", "toolResult", "flour"),
	)
	for words, want := range map[string]string{
		"BUTTER <éclair>": "…" + strings.Repeat("Ⱥ", 35) + " The <ÉCLAIR> recipe",
		"butter":          "needs butter",
		"butter flour":    "",
		"role":            "",
		" ":               "",
	} {
		if got, ok := NewQuery(words).Search(t.Context(), path); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %t", words, got, ok)
		}
	}
}

func TestTheSieveDropsNoMatch(t *testing.T) {
	// Some of these lower to another script or length, and some are escaped in JSON.
	letters := rapid.RuneFrom([]rune("aAiIİıkK\u212AsſßẞσΣςǄǅǆяЯрРⱥȺ海😀\"\\/<@`\x1b\uFFFD"))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(letters, 1, 12).Draw(t, "text")
		from := rapid.IntRange(0, len(text)-1).Draw(t, "from")
		query := NewQuery(string(text[from:rapid.IntRange(from+1, len(text)).Draw(t, "to")]))
		var allEscaped strings.Builder
		for _, unit := range utf16.Encode(text) {
			fmt.Fprintf(&allEscaped, `\u%04X`, unit)
		}
		plain := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\x1b", `\u001b`).Replace(string(text))
		for _, line := range []string{plain, strings.ReplaceAll(plain, "/", `\/`), allEscaped.String()} {
			if !new(sieve).passes([]byte(line), query) {
				t.Fatalf("%s does not pass for %q", line, query[0].text)
			}
		}
	})
}

func TestTheSieveDropsOtherText(t *testing.T) {
	for _, words := range []string{"ebb", "отлив", "干潮", "src/ebb.go"} {
		if new(sieve).passes([]byte(said("a", "", "user", "Tide\nПрилив 満潮 src/tide.go")), NewQuery(words)) {
			t.Errorf("the line passes for %q", words)
		}
	}
}
