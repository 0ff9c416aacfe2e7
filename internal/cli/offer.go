package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/config/datadir"
)

// offer spells a command on a session, such that it can be pasted in any folder.
func (f clientFlags) offer(id string, words ...string) string {
	words = append(append([]string{"pier"}, words...), "-s", follow.ShortID(id))
	return shellLine(append(words, f.given()...))
}

// given returns the flags that led to the server. The token is never shown.
func (f clientFlags) given() (words []string) {
	if f.URL != os.Getenv("PIER_URL") {
		words = append(words, "--url", f.URL)
	}
	if usual, _ := filepath.Abs(cmp.Or(os.Getenv("PIER_DATA_DIR"), datadir.Default())); f.DataDir != usual {
		words = append(words, "--data-dir", f.DataDir)
	}
	return words
}

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if flag, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(flag, "--") {
			quoted[i], word = flag+"=", value
		}
		word, _ = syntax.Quote(word, syntax.LangBash) // it refuses only a NUL, which no argument has
		quoted[i] += word
	}
	return strings.Join(quoted, " ")
}

// withValue spells a flag if it has a value, which may start with a dash.
func withValue(words []string, flag, value string) []string {
	if value == "" {
		return words
	}
	return append(words, flag+"="+value)
}
