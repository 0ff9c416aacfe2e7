package queue

import (
	"strings"
	"unicode"
)

// Command is a row that the host runs instead of sending it to the model.
type Command struct {
	// Name is compact, new, reload, model, thinking, "fabric prewalk",
	// "fabric await", await, verify or sleep. With a Scope it may be any word, so
	// that a misspelt command is rejected and not sent to the model.
	Name string
	Args string
	// Scope is "pier" if the row said /pier:NAME.
	Scope string
}

// ParseCommand reports whether a row is a command. A row with images never is,
// nor is any other text that starts with a slash, such as /pi:verify.
func ParseCommand(row Row) (Command, bool) {
	text, slash := strings.CutPrefix(strings.TrimLeftFunc(row.Text, isBlank), "/")
	if !slash || len(row.Images) > 0 {
		return Command{}, false
	}
	var c Command
	c.Name, c.Args = firstWord(text)
	if name, scoped := strings.CutPrefix(c.Name, "pier:"); scoped {
		c.Name, c.Scope = name, "pier"
	}
	if c.Name == "fabric" {
		var verb string
		verb, c.Args = firstWord(c.Args)
		c.Name = strings.TrimSpace(c.Name + " " + verb)
	}
	switch c.Name {
	case "compact", "new", "reload", "model", "thinking", "fabric prewalk", "fabric await", "await", "verify", "sleep":
		return c, true
	}
	if c.Scope == "" {
		return Command{}, false
	}
	return c, true
}

// Waits reports whether the command only waits, so that repeating it is harmless.
func (c Command) Waits() bool {
	return c.Name == "sleep" || c.Name == "await" || c.Name == "fabric await"
}

// isGate reports whether cancel-gate may end the command.
func (c Command) isGate() bool { return c.Waits() || c.Name == "verify" }

// Steers reports whether the row may go between two model requests of a run. A
// command that would abort the run may not, whatever its lane.
func (r Row) Steers() bool {
	c, _ := ParseCommand(r)
	return r.Lane == Steer && c.Name != "compact" && c.Name != "new" && c.Name != "reload"
}

// ReplacesRun reports whether the row takes the place of a run that was cut, as
// a message and /new do. Other commands, such as /model, may be what that run
// needs to succeed.
func (r Row) ReplacesRun() bool {
	c, command := ParseCommand(r)
	return !command || c.Name == "new"
}

func isCommand(row Row) bool {
	_, ok := ParseCommand(row)
	return ok
}

// firstWord splits text after its first word, which it returns in lower case.
func firstWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, isBlank)
	if end < 0 {
		end = len(text)
	}
	return strings.ToLower(text[:end]), strings.TrimFunc(text[end:], isBlank)
}

// isBlank counts a byte order mark as space: text pasted from a file may have one.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }
