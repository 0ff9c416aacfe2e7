package scripted

import (
	"strconv"
	"strings"
)

// step is one directive of a script.
type step struct{ verb, args string }

func (s step) isCall() bool { return s.verb == "bash" || s.verb == "tool" || s.verb == "pour" }

// number returns the step's nth argument, or otherwise if it is no number.
func (s step) number(n, otherwise int) int {
	if fields := strings.Fields(s.args); n < len(fields) {
		if value, err := strconv.Atoi(fields[n]); err == nil {
			return value
		}
	}
	return otherwise
}

// parseScript splits a message's directives into turns. A call ends its turn.
func parseScript(text string) (turns [][]step) {
	open := false
	for line := range strings.Lines(text) {
		directive, ok := strings.CutPrefix(strings.TrimSpace(line), "!")
		if !ok {
			continue
		}
		directive, parallel := strings.CutPrefix(directive, "and ")
		verb, args, _ := strings.Cut(directive, " ")
		if len(turns) == 0 || !open && !parallel {
			turns = append(turns, nil)
		}
		s := step{verb, args}
		turns[len(turns)-1] = append(turns[len(turns)-1], s)
		open = !s.isCall()
	}
	return turns
}

// turnFor returns the steps that answer a request. The conversation itself
// says how far a script has come, so a restarted pi finds its place.
func turnFor(r Request, demo bool) []step {
	if demo {
		r = withNightScripts(r)
	}
	prompt, replies := r.position()
	if r.IsCompaction() {
		_, instructions, _ := strings.Cut(prompt, "Additional focus: ")
		summary := step{"say", "A scripted summary of the conversation."}
		if turns := parseScript(instructions); len(turns) > 0 {
			return append(turns[0], summary)
		}
		return []step{summary}
	}
	turns := parseScript(prompt)
	switch {
	case len(turns) == 0 && demo:
		turns = demoScript(prompt)
	case len(turns) == 0:
		return []step{{"say", "echo: " + prompt}}
	}
	if last := len(turns) - 1; last > 0 && turns[last][0].verb == "again" {
		return turns[replies%last]
	}
	if replies < len(turns) {
		return turns[replies]
	}
	return []step{{"say", "done"}}
}
