// Package environ reads and filters the environment that a child process is given.
package environ

import (
	"maps"
	"slices"
	"strings"
)

// Get returns a variable's last setting, which is the one that the child sees.
func Get(pairs []string, name string) string {
	for _, pair := range slices.Backward(pairs) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// WithoutSecrets returns an environment for what the agent may have written.
func WithoutSecrets(pairs []string) []string {
	return slices.DeleteFunc(append([]string{}, pairs...), func(pair string) bool {
		return strings.HasPrefix(pair, "PIER_TOKEN=") || strings.HasPrefix(pair, "PIER_DB=")
	})
}

// Unprompted returns an environment in which git waits for no editor, pager or
// password, since an agent's commands have no terminal. A message is taken as it stands.
func Unprompted(pairs []string) []string {
	return append(slices.Clip(pairs), "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0")
}

// Unattended is Unprompted for every program, where nobody would see a window either.
func Unattended(pairs []string) []string {
	return append(Unprompted(pairs), "EDITOR=false", "VISUAL=false", "PAGER=cat",
		"GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "SUDO_ASKPASS=false", "GCM_INTERACTIVE=never")
}

// OfCaller returns the environment of a session that a local caller starts on a
// server, sorted. It is the caller's, except that the server keeps the places that it
// guards and reads, and lends pi's settings and the providers' keys that the caller lacks.
func OfCaller(caller, server []string) (pairs []string) {
	places := []string{"HOME", "TMPDIR", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"}
	values := map[string]string{}
	for _, pair := range server {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(places, name) || strings.HasPrefix(name, "PI_") || isProviderKey(name) {
			values[name] = value
		}
	}
	for _, pair := range WithoutSecrets(caller) {
		// A shell changes these with every command and folder.
		if name, value, _ := strings.Cut(pair, "="); !slices.Contains(places, name) && !slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL"}, name) {
			values[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return pairs
}

// isProviderKey knows the variables that pi reads for a provider, by that provider's name.
func isProviderKey(name string) bool {
	provider, _, _ := strings.Cut(name, "_")
	isKey := strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_TOKEN")
	return isKey && slices.Contains(providers, provider)
}

var providers = strings.Fields(`AI ANT ANTHROPIC AZURE BASETEN CEREBRAS COPILOT DEEPSEEK FIREWORKS GEMINI GROQ HF KIMI META MINIMAX MISTRAL
MOONSHOT NVIDIA OPENAI OPENCODE OPENROUTER QWEN RADIUS TOGETHER TYPESAFE XAI XIAOMI ZAI`)
