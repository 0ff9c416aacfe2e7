package transcript

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"
)

// stampField is the field of a user message that names the row it delivered.
const stampField = "pierRow"

// Stamp marks a row's message. It names the session too, because forks copy
// stamps and every session counts its rows from one.
func Stamp(sessionID, rowID string) string { return sessionID + "/" + rowID }

func rowOf(sessionID, stamp string) string {
	if rowID, ok := strings.CutPrefix(stamp, Stamp(sessionID, "")); ok {
		return rowID
	}
	return ""
}

// stamp returns the line's stamp, if it has one. Text that merely quotes a
// stamp is none, and neither is a torn line's.
func (l line) stamp() string {
	if !bytes.Contains(l.data, []byte(stampField)) || l.get("message.role").Str != "user" || !l.isEntry() {
		return ""
	}
	return l.get("message." + stampField).Str
}

// Stamps returns every stamp in a file, on any branch. It also syncs the file,
// which pi never does.
func Stamps(path string) (map[string]bool, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	stamps := map[string]bool{}
	err = forwards(f, 0, func(l line) bool {
		if stamp := l.stamp(); stamp != "" {
			stamps[stamp] = true
		}
		return true
	})
	return stamps, errors.Join(err, f.Sync())
}

// Ending says where a conversation stops.
type Ending int

// The endings.
const (
	// Finished is at a final reply, or before any message.
	Finished Ending = iota
	// Open is at a message for the model, at tool calls or their results, or at a failed or aborted reply.
	Open
	// Incomplete is at a reply that is empty or cut, or lacks the call that it announces.
	Incomplete
)

// EndingOf reads where a file's conversation stops.
func EndingOf(path string) (ending Ending, err error) {
	f, err := open(path)
	if err != nil {
		return Finished, err
	}
	defer f.Close()
	err = f.ancestry(leaf, func(l line) bool {
		switch role, stop := l.get("message.role").Str, l.get("message.stopReason").Str; {
		case role == "user" || role == "toolResult":
			ending = Open
		case role != "assistant":
			return true
		case stop == "error" || stop == "aborted" || l.get(`message.content.#(type=="toolCall")`).Exists():
			ending = Open
		case stop == "length" || stop == "toolUse" || strings.TrimSpace(textOf(l.get("message.content"))) == "":
			ending = Incomplete
		}
		return false
	})
	return ending, err
}

// Usable reports whether pi can open a file: it is there, and has its header.
func Usable(path string) bool {
	f, err := open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) // pi names any other cause
	}
	defer f.Close()
	_, err = f.header()
	return err == nil
}
