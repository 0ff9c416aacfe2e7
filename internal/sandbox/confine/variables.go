package confine

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/util/environ"
)

// A variable is hidden for a word in its name, for how its name ends, or for leading to an agent or a daemon.
var (
	secretWords   = strings.Fields(`KEY KEYS PASS PASSPHRASE PAT AUTH CREDENTIAL CREDENTIALS CREDS SECRET SECRETS TOKEN PASSWORD COOKIE WEBHOOK JWT DSN`)
	secretEndings = strings.Fields(`TOKEN SECRET PASSWORD PASSWD APIKEY ACCESSKEY SECRETKEY PRIVATEKEY _PWD CONNECTION_STRING SSHPASS`)
	doors         = strings.Fields(`SSH_AGENT_PID GPG_AGENT_INFO DBUS_ DOCKER_HOST CONTAINER_HOST BUILDKIT_HOST DISPLAY WAYLAND_DISPLAY
		XAUTHORITY SWAYSOCK I3SOCK NVIM KITTY_LISTEN_ON WEZTERM_UNIX_SOCKET ZELLIJ VSCODE_IPC VSCODE_GIT_ GNOME_KEYRING_
		OP_SESSION BW_SESSION KRB5CCNAME`)
	secretValue = regexp.MustCompile(`://[^/\s:@]*:[^/\s@]+@|https?://[\w-]{20,}@|(?i:authorization:|password=)|PRIVATE KEY-----`)
)

func isCredential(name, value string) bool {
	name = strings.ToUpper(name)
	switch {
	case value == "", strings.HasSuffix(name, "PROXY"):
		return false
	case strings.ContainsAny(value, "@=- ") && secretValue.MatchString(value):
		return true
	case strings.HasPrefix(name, "GIT_CONFIG_"):
		return false
	}
	return slices.ContainsFunc(strings.Split(name, "_"), func(part string) bool { return slices.Contains(secretWords, part) }) ||
		slices.ContainsFunc(secretEndings, func(end string) bool { return strings.HasSuffix(name, end) }) ||
		slices.ContainsFunc(doors, func(start string) bool { return strings.HasPrefix(name, start) })
}

// withoutCredentials leaves out those that no rule passes on. No rule passes pier's own.
func withoutCredentials(pairs, passed []string) (kept []string) {
	for _, pair := range environ.WithoutSecrets(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case !isCredential(name, value), slices.ContainsFunc(passed, func(glob string) bool { return word.Match(glob, name) }):
			kept = append(kept, pair)
		case strings.HasPrefix(name, "GIT_CONFIG_KEY_"): // git refuses to run if one of a pair is missing
			kept = append(kept, name+"=pier.hidden")
		case strings.HasPrefix(name, "GIT_CONFIG_VALUE_"):
			kept = append(kept, name+"=")
		}
	}
	return kept
}

// with sets variables, each given as NAME=value. A name alone removes one.
func with(pairs []string, changes ...string) []string {
	pairs = slices.Clone(pairs)
	for _, change := range changes {
		name, _, sets := strings.Cut(change, "=")
		prefix := name + "="
		if pairs = slices.DeleteFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, prefix) }); sets {
			pairs = append(pairs, change)
		}
	}
	return pairs
}

// withGitSettings overrules every file of git's settings, each given as key=value.
func withGitSettings(pairs []string, settings ...string) []string {
	n, _ := strconv.Atoi(environ.Get(pairs, "GIT_CONFIG_COUNT")) // unset is none
	var changes []string
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		changes = append(changes, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value))
		n++
	}
	return with(pairs, append(changes, "GIT_CONFIG_COUNT="+strconv.Itoa(n))...)
}
