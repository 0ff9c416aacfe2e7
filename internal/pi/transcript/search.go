package transcript

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/util/clip"
)

// Lengths in characters.
const (
	snippetLead   = 40
	snippetLength = 160
)

// Query is words that must all occur, in any order and letter case.
type Query []word

type word struct {
	text string // in lower case
	// A line of JSON that holds the word holds one of these, once blurred.
	clues [][]byte
}

// NewQuery splits what a person typed into words.
func NewQuery(typed string) (q Query) {
	for text := range strings.FieldsSeq(strings.ToLower(typed)) {
		q = append(q, word{text, cluesTo(text)})
	}
	return q
}

// NotIn returns the words that a text lacks.
func (q Query) NotIn(text string) Query {
	text = strings.ToLower(text)
	return slices.DeleteFunc(slices.Clone(q), func(w word) bool { return strings.Contains(text, w.text) })
}

// Search reports whether every word occurs in what the user and the model said.
// The snippet surrounds the first match.
func (q Query) Search(ctx context.Context, path string) (snippet string, ok bool) {
	f, err := open(path)
	if err != nil {
		return "", false
	}
	defer f.Close()
	var quick sieve
	missing := slices.Clone(q)
	err = forwards(f, 0, func(l line) bool {
		if role := l.get("message.role").Str; role != "user" && role != "assistant" || !quick.passes(l.data, missing) || !gjson.ValidBytes(l.data) {
			return ctx.Err() == nil
		}
		text := textOf(l.get("message.content"))
		lower := strings.ToLower(text)
		missing = slices.DeleteFunc(missing, func(w word) bool {
			i := strings.Index(lower, w.text)
			if i >= 0 && snippet == "" {
				// Lowering keeps the number of characters, but not of bytes.
				snippet = around(text, utf8.RuneCountInString(lower[:i]))
			}
			return i >= 0
		})
		return len(missing) > 0 && ctx.Err() == nil
	})
	if err != nil || len(missing) > 0 || snippet == "" {
		return "", false
	}
	return snippet, true
}

func around(text string, character int) string {
	if character <= snippetLead {
		return clip.Line(text, snippetLength)
	}
	for range character - snippetLead {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}
	return "…" + clip.Line(text, snippetLength)
}

// sieve rules most lines out by their bytes, at a tenth of the cost of decoding
// them. It never rules out a line that holds one of the words.
type sieve struct{ blurred []byte }

// disguises are the spellings of a letter that no clue matches, so a line with one always
// passes: a JSON escape, and the two capitals outside ASCII whose lower case is inside it.
var disguises = [][]byte{[]byte(`\u`), []byte("\u0130"), []byte("\u212A")}

func (s *sieve) passes(line []byte, words []word) bool {
	s.blurred = blur(append(s.blurred[:0], line...))
	return slices.ContainsFunc(words, func(w word) bool { return containsAny(s.blurred, w.clues) }) || containsAny(line, disguises)
}

func containsAny(data []byte, parts [][]byte) bool {
	return slices.ContainsFunc(parts, func(part []byte) bool { return bytes.Contains(data, part) })
}

// blur sets the bit by which ASCII's cases differ, in every byte.
func blur(data []byte) []byte {
	rest := data
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|0x2020202020202020)
	}
	for i := range rest {
		rest[i] |= 0x20
	}
	return data
}

// cluesTo spells the longest piece of a word that JSON writes as it is, in each
// mix of cases. It spells only the start if there would be too many.
func cluesTo(text string) [][]byte {
	const most = 8
	var longest string
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < ' ' || strings.ContainsRune("\"\\/\uFFFD", r) }) {
		if len(piece) > len(longest) {
			longest = piece
		}
	}
	clues := [][]byte{nil}
	for _, r := range longest {
		cases := []rune{r}
		for other := unicode.SimpleFold(r); r >= utf8.RuneSelf && other != r; other = unicode.SimpleFold(other) {
			cases = append(cases, other)
		}
		if len(clues)*len(cases) > most {
			break
		}
		for i, clue := range clues {
			for _, other := range cases[1:] {
				clues = append(clues, utf8.AppendRune(slices.Clone(clue), other))
			}
			clues[i] = utf8.AppendRune(clue, r)
		}
	}
	for _, clue := range clues {
		blur(clue)
	}
	return clues
}
