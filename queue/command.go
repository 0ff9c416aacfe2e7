package queue

import (
	"slices"
	"strings"
	"unicode"
)

// Command is a row that the host runs instead of sending it to the model.
type Command struct {
	// Name is one of Commands. With a Scope it may be any word, so that a misspelt
	// command is rejected and not sent to the model.
	Name string
	Args string
	// Scope is "pier" if the row said /pier:NAME.
	Scope string
}

// Traits are what sets one command apart from the others.
type Traits struct {
	Name, Description string
	// Bare commands take no argument.
	Bare bool
	// Own commands are the host's alone: they need no agent, which may have a command of the same name.
	Own bool
	// Waits means that it only waits, and Cancellable that cancel-gate ends it.
	Waits, Cancellable bool
	// BetweenRuns means that it would abort a run, and so waits for its end.
	BetweenRuns bool
	// ReplacesRun means that no run which was cut before it is continued.
	ReplacesRun bool
	// Checks means that it runs a shell command which must succeed. OfTask means that it belongs to the message before it.
	Checks, OfTask bool
}

var commands = []Traits{
	{Name: "verify", Own: true, Checks: true, OfTask: true, Cancellable: true, Description: "Run a shell command, and park the queue unless it succeeds"},
	{Name: "until", Own: true, Checks: true, OfTask: true, Cancellable: true, Description: "Run a check, and have the agent repair until it passes"},
	{Name: "commit", OfTask: true, Own: true, Description: "Commit what the rows have changed, and nothing of yours"},
	{Name: "compact", BetweenRuns: true, Description: "Summarise the conversation to free context"},
	{Name: "new", Bare: true, BetweenRuns: true, ReplacesRun: true, Description: "Start a fresh conversation and keep the queue"},
	{Name: "model", Description: "Switch to another model"},
	{Name: "thinking", Description: "Set the thinking level"},
	{Name: "sleep", Own: true, Waits: true, Cancellable: true, Description: "Wait for a time, such as 30m, or until 02:00"},
	{Name: "await", Own: true, Waits: true, Cancellable: true, Description: "Wait for another session, or all others in this folder"},
	{Name: "keep-going", Own: true, Description: "Set failed tasks aside from here on, or with off, no longer"},
	{Name: "reload", Bare: true, BetweenRuns: true, Description: "Reload pi's extensions, skills and templates"},
	{Name: "fabric await", Waits: true, Cancellable: true, Description: "Wait for Fabric peers to settle"},
	{Name: "fabric prewalk", Bare: true, Description: "Ask Fabric for a prewalk"},
}

// Commands describes every command, the most used first.
func Commands() []Traits { return slices.Clone(commands) }

// Traits returns the zero value for a name that is no command.
func (c Command) Traits() Traits {
	if i := slices.IndexFunc(commands, func(t Traits) bool { return t.Name == c.Name }); i >= 0 {
		return commands[i]
	}
	return Traits{}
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
	if c.Scope == "" && c.Traits().Name == "" {
		return Command{}, false
	}
	return c, true
}

// Waits reports whether the command only waits, so that repeating it is harmless.
func (c Command) Waits() bool { return c.Traits().Waits }

// Steers reports whether the row may go between two model requests of a run. A
// command that would abort the run may not, whatever its lane.
func (r Row) Steers() bool {
	c, _ := ParseCommand(r)
	return r.Lane == Steer && !c.Traits().BetweenRuns
}

// ReplacesRun reports whether the row takes the place of a run that was cut, as
// a message does. Most commands, such as /model, may be what that run needs to succeed.
func (r Row) ReplacesRun() bool {
	c, command := ParseCommand(r)
	return !command || c.Traits().ReplacesRun
}

func isCommand(row Row) bool {
	_, ok := ParseCommand(row)
	return ok
}

// standsAlone reports whether a row begins with /NAME, unlike a path. It may be a command, or a template
// or skill of the agent's: text joined to its end would be its argument, and behind other text it would be prose.
func standsAlone(row Row) bool {
	word, _ := firstWord(strings.TrimLeftFunc(row.Text, isBlank))
	return strings.LastIndex(word, "/") == 0 || isCommand(row)
}

// CheckLines refuses a command that is followed by further lines. It is for text that a person
// typed or a client joined, where those may be other rows, which a shell would then run. A line
// that ends with a backslash goes on, and a commit's message may have a body after an empty line.
func CheckLines(row Row) error {
	c, ok := ParseCommand(row)
	if !ok {
		return nil
	}
	lines := strings.NewReplacer("\\\r\n", "", "\\\n", "", "\r", "").Replace(strings.TrimFunc(row.Text, isBlank))
	if _, rest, more := strings.Cut(lines, "\n"); !more || c.Name == "commit" && strings.HasPrefix(rest, "\n") {
		return nil
	}
	return refuse(Invalid, "/%.40s would take the lines after it as its own: send them separately, or end a line that goes on with a backslash", c.Name)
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
