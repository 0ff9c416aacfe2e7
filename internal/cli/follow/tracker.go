package follow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/internal/util/spell"
	"github.com/pier/pier/queue"
)

// The types of event.
const (
	typeRow          = "row"           // a row begins: RowID, N, Of, Text
	typeDelta        = "delta"         // a reply grows: Text
	typeReply        = "reply"         // a reply is whole: Text
	typeTool         = "tool"          // a tool is called: Tool, Text
	typeFailure      = "error"         // of a tool, if Tool is set, or of the model or pi: Text
	typeDialog       = "dialog"        // Dialog
	typeDialogClosed = "dialog-closed" // Dialog, with only its id
	typeStatus       = "status"        // Status, and why in Text; For and Until if it waits
	typeWarning      = "warning"       // something is amiss, though work goes on: Text
	typeNote         = "note"          // pier tells the model something: Text
	typeNotice       = "notice"        // an extension tells the person something: Text, Level
	typeCheck        = "check"         // a check has passed, or is to be repaired: RowID, Passed, and in Text why not
)

// event is a step of a session's work, in the shape that --json prints.
type event struct {
	Type   string         `json:"type"`
	RowID  string         `json:"rowId,omitempty"`
	N      int            `json:"n,omitempty"`
	Of     int            `json:"of,omitempty"`
	Tool   string         `json:"tool,omitempty"`
	Status client.Status  `json:"status,omitempty"`
	For    string         `json:"for,omitempty"`
	Until  time.Time      `json:"until,omitzero"`
	Text   string         `json:"text,omitempty"`
	Level  string         `json:"level,omitempty"`
	Passed *bool          `json:"passed,omitempty"`
	Dialog *client.Dialog `json:"dialog,omitempty"`
}

// tracker boils a stream's frames down to events. The stream joins bursts of
// queue frames, so a quick row may never show in one: a row begins with
// whichever sign of it comes first.
type tracker struct {
	session  client.Session
	revision int64             // of the queue that waiting reflects
	waiting  map[string]bool   // the rows that have not begun
	texts    map[string]string // of those rows, and of any that left the queue before another sign of it came
	begun    map[string]bool
	checks   map[string]bool // the begun rows that are checks
	dialogs  map[string]bool
	warned   []string // each warning is told once
	view     *client.QueueView
	tool     string // the call under way
	status   event
}

func newTracker() *tracker {
	return &tracker{
		waiting: map[string]bool{}, texts: map[string]string{}, begun: map[string]bool{}, checks: map[string]bool{}, dialogs: map[string]bool{},
	}
}

// expect counts rows that were in the queue at a revision, or had left it by then.
func (t *tracker) expect(revision int64, rows []queue.Row) {
	t.revision = revision
	for _, row := range rows {
		t.await(row.ID, row.Text)
	}
}

func (t *tracker) await(rowID, text string) {
	if !t.begun[rowID] {
		t.waiting[rowID], t.texts[rowID] = true, text
	}
}

func (t *tracker) read(frame client.Frame) []event {
	if frame.Chunk != nil {
		return t.chunk(frame.Chunk)
	}
	if frame.Payload == nil {
		return nil
	}
	switch p := frame.Payload; {
	case p.Snapshot != nil:
		return t.state(p.Snapshot.Session)
	case p.Queue != nil && p.Queue.Revision >= t.revision:
		return t.queue(p)
	case p.Control == client.ControlError:
		return []event{{Type: typeFailure, Text: p.Message}}
	case p.Control == client.ControlUI:
		if text, level := gist.Notice(p.Request); text != "" {
			return []event{{Type: typeNotice, Text: text, Level: level}}
		}
		if d, asks := gist.Question(p.Request); asks && !t.dialogs[d.ID] {
			t.dialogs[d.ID] = true
			return []event{{Type: typeDialog, Dialog: &d}}
		}
	case p.Control == client.ControlUIClosed && t.dialogs[p.ID]:
		delete(t.dialogs, p.ID)
		return []event{{Type: typeDialogClosed, Dialog: &client.Dialog{ID: p.ID}}}
	}
	return nil
}

func (t *tracker) state(s client.Session) []event {
	t.session = s
	events := t.warnings(s)
	status := event{Type: typeStatus, Status: s.Status}
	if s.Status == client.StatusParked {
		status.Text = s.PauseReason
	} else if s.Wait != nil {
		status.Text, status.For, status.Until = s.Wait.Reason, s.Wait.For, s.Wait.Until.UTC() // one zone, so that == holds
	}
	if status == t.status {
		return events
	}
	t.status = status
	return append(events, status)
}

func (t *tracker) warnings(s client.Session) (events []event) {
	for _, text := range s.Warnings {
		if !slices.Contains(t.warned, text) {
			t.warned = append(t.warned, text)
			events = append(events, event{Type: typeWarning, Text: text})
		}
	}
	return events
}

func (t *tracker) queue(p *client.Control) (events []event) {
	clear(t.waiting)
	t.view = p.Queue
	for row, text := range gist.Rows(p) {
		t.await(row.ID, text)
	}
	for _, row := range p.Queue.Rows {
		if row.InFlight {
			events = append(events, t.begin(row.ID, "")...)
		}
	}
	return events
}

func (t *tracker) settled(s client.Session) bool { return gist.AtRest(s, t.view) }

func (t *tracker) begin(rowID, text string) []event {
	if rowID == "" || t.begun[rowID] {
		return nil
	}
	text = cmp.Or(text, t.texts[rowID], rowID)
	if c, _ := queue.ParseCommand(queue.Row{Text: text}); c.Traits().Checks {
		t.checks[rowID] = true
	}
	t.begun[rowID] = true
	delete(t.waiting, rowID)
	delete(t.texts, rowID)
	return []event{{Type: typeRow, RowID: rowID, N: len(t.begun), Of: t.rows(), Text: text}}
}

func (t *tracker) rows() int { return len(t.begun) + len(t.waiting) }

func (t *tracker) chunk(c *client.Chunk) []event {
	switch c.Type {
	case "text-delta":
		return []event{{Type: typeDelta, Text: c.Delta}}
	case "tool-input-available":
		e := event{Type: typeTool, Tool: c.ToolName, Text: gist.Subject(c.Input)}
		t.tool = e.Tool + " " + e.Text
		return []event{e}
	case "data-pier-dispatch":
		var ack queue.Ack
		if json.Unmarshal(c.Data, &ack) == nil {
			return t.acknowledged(ack)
		}
	case "data-pier-message":
		var m client.Message
		if json.Unmarshal(c.Data, &m) == nil {
			return t.message(m)
		}
	}
	return nil
}

// acknowledged reports how a check ended, unless it parked the queue: the pause's reason tells of that.
func (t *tracker) acknowledged(ack queue.Ack) []event {
	events := t.begin(ack.RowID, "")
	if ack.Outcome == queue.Completed && (t.checks[ack.RowID] || ack.Error != "") {
		events = append(events, event{Type: typeCheck, RowID: ack.RowID, Passed: new(ack.Error == ""), Text: ack.Error})
	}
	return events
}

func (t *tracker) message(m client.Message) (events []event) {
	text := gist.Text(m)
	t.tool = ""
	switch {
	case m.Role == "user":
		return t.begin(m.RowID, text)
	case gist.Note(m) != "":
		return []event{{Type: typeNote, Text: gist.Note(m)}}
	case m.Role == "toolResult" && m.IsError:
		return []event{{Type: typeFailure, Tool: m.ToolName, Text: text}}
	case m.Role == "assistant" && text != "":
		events = append(events, event{Type: typeReply, Text: text})
	}
	if m.StopReason == "error" {
		events = append(events, event{Type: typeFailure, Text: m.ErrorMessage})
	}
	return events
}

// progress returns the status line.
func (t *tracker) progress(elapsed time.Duration) string {
	parts := []string{terminal.Duration(elapsed), spell.Dollars(t.session.Stats.Cost), cmp.Or(t.status.reason(), t.tool, string(t.session.Status))}
	if len(t.begun) > 0 {
		parts = append([]string{fmt.Sprintf("row %d of %d", len(t.begun), t.rows())}, parts...)
	}
	return strings.Join(parts, " · ")
}
