package confine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/word"
)

var credential = regexp.MustCompile(`(?i)(^|_)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)S?($|_)|^SSH_AUTH_SOCK$`)

// withoutCredentials leaves out those that no rule passes on.
func withoutCredentials(pairs, passed []string) []string {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return credential.MatchString(name) && !slices.ContainsFunc(passed, func(glob string) bool { return word.Match(glob, name) })
	})
}
