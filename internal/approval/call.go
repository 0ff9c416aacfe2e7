package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
)

// fields reads a tool's input as pi does: names by exact case, the last of two
// equal names winning. Anything but an object has no fields.
func fields(input json.RawMessage) map[string]any {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil || object == nil {
		return map[string]any{}
	}
	return object
}

// fingerprint identifies a call by what it would do. The order of its fields
// and a shell call's time limit are no part of that; where a path leads is.
func fingerprint(call gate.Call, pinned json.RawMessage) string {
	input := fields(call.Input)
	if call.Tool == "bash" {
		delete(input, "timeout")
	}
	maps.Copy(input, fields(pinned))
	canonical, _ := json.Marshal([]any{call.Tool, input}) // what was decoded can be encoded
	return fmt.Sprintf("%x", sha256.Sum256(canonical))
}

// pin returns the fields to overwrite before an allowed call runs: the gate's,
// and a time limit for a shell call that has none.
func pin(call gate.Call, pinned json.RawMessage, shellLimit config.Millis) json.RawMessage {
	if call.Tool != "bash" || fields(call.Input)["timeout"] != nil {
		return pinned
	}
	return with(pinned, "timeout", shellLimit.Duration().Seconds())
}

func with(pinned json.RawMessage, field string, value any) json.RawMessage {
	overwrite := fields(pinned)
	overwrite[field] = value
	encoded, _ := json.Marshal(overwrite) // what was decoded can be encoded
	return encoded
}

// detail shows a call in full: the command, the change as a diff, or the input.
func detail(call gate.Call) string {
	input := fields(call.Input)
	text := func(object map[string]any, name string) string {
		s, _ := object[name].(string)
		return s
	}
	var b strings.Builder
	mark := func(sign, lines string) {
		for line := range strings.Lines(lines) {
			b.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	switch edits, _ := input["edits"].([]any); {
	case call.Tool == "bash":
		return text(input, "command")
	case call.Tool == "write":
		fmt.Fprintf(&b, "+++ %s\n@@ the whole file @@\n", text(input, "path"))
		mark("+", text(input, "content"))
	case call.Tool == "edit" && len(edits) > 0:
		fmt.Fprintf(&b, "--- %[1]s\n+++ %[1]s\n", text(input, "path"))
		for i, edit := range edits {
			edit, _ := edit.(map[string]any)
			fmt.Fprintf(&b, "@@ change %d of %d @@\n", i+1, len(edits))
			mark("-", text(edit, "oldText"))
			mark("+", text(edit, "newText"))
		}
	default:
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(input) // what was decoded can be encoded
	}
	return b.String()
}
