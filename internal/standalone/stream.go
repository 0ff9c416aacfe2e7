package standalone

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/pi"
)

const uiRequest = "extension_ui_request"

// stream is the standard output of an RPC client: pi's records, and between
// them the requests for the dialogs on the board.
type stream struct {
	// broken is called when the client can no longer be written to.
	broken func()
	// planShown has a token once the plan that is up for approval was written.
	planShown chan struct{}

	mu  sync.Mutex
	out *bufio.Writer
}

func newStream(out io.Writer, broken func()) *stream {
	return &stream{out: bufio.NewWriterSize(out, 64<<10), broken: broken, planShown: make(chan struct{}, 1)}
}

func (s *stream) write(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.out.Write(line) // Flush reports the first error
	_ = s.out.WriteByte('\n')
	if s.out.Flush() != nil {
		s.broken()
	}
}

// pass writes one of pi's records, unchanged.
func (s *stream) pass(e pi.Event) {
	if !e.FromPi() {
		return
	}
	s.write(e.Raw)
	if e.Type == "tool_execution_update" && gjson.GetBytes(e.Raw, "toolName").Str == "exit_plan_mode" {
		select {
		case s.planShown <- struct{}{}:
		default:
		}
	}
}

// announce writes a dialog's request as pi would. pi's protocol has no record
// for a dialog that closes: a client goes by the timeout.
func (s *stream) announce(d *client.Dialog, _ string) {
	if d == nil {
		return
	}
	request := map[string]any{"title": d.Title, "timeout": d.Timeout}
	switch d.Method {
	case dialog.Confirm:
		request["message"] = d.Message
	case dialog.Select:
		request["options"] = append([]string{}, d.Options...)
	}
	for name, text := range map[string]string{"placeholder": d.Placeholder, "prefill": d.Prefill} {
		if text != "" {
			request[name] = text
		}
	}
	if d.Kind == dialog.KindPlan {
		s.introducePlan(d.Message)
	}
	s.request(d.ID, d.Method, request)
}

// introducePlan lets the plan, which comes by way of pi, and the line of its
// review go ahead of the question.
func (s *stream) introducePlan(review string) {
	select {
	case <-s.planShown:
	case <-time.After(time.Second): // the client has also had the plan as the call's arguments
	}
	if review != "" {
		s.request(rand.Text(), "notify", map[string]any{"message": review, "notifyType": "info"})
	}
}

func (s *stream) request(id, method string, fields map[string]any) {
	fields["type"], fields["id"], fields["method"] = uiRequest, id, method
	line, _ := json.Marshal(fields) // strings and numbers can be encoded
	s.write(line)
}

// readInput passes the client's lines to pi until they end, and pi with them.
// As in pi, only LF ends a line, and the last line needs none.
func (h *host) readInput() {
	lines := bufio.NewReaderSize(h.Stdin, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			line = bytes.TrimSuffix(line, []byte("\n"))
			h.overhear(line)
			if h.process.Write(line) != nil {
				return
			}
			h.session.Load().takeAnswer(line)
		}
		if err != nil {
			break
		}
	}
	h.aborts.Add(1)
	h.session.Load().halt()
	_ = h.process.CloseInput() // fails only if pi is gone
	h.endWithin(h.patience())
}

// overhear notes what a native command means for pier, before pi gets it.
func (h *host) overhear(line []byte) {
	s := h.session.Load()
	switch kind := gjson.GetBytes(line, "type").Str; {
	case !gjson.ValidBytes(line): // pi will refuse it
	case kind == "prompt":
		h.prompts.Add(1)
		// A program that polls the queue is no sign of a person.
		if !strings.HasPrefix(gjson.GetBytes(line, "message").Str, "/queue-steer-control") {
			s.approver.ResetSilence()
			s.queue.loop.Prompted()
		}
	case kind == "abort":
		h.aborts.Add(1)
		s.halt()
	}
}

// noteResponse counts a prompt or an abort that overhear noted as answered.
func (h *host) noteResponse(s *session, response []byte) {
	switch gjson.GetBytes(response, "command").Str {
	case "prompt":
		h.prompts.Add(-1)
		s.queue.loop.Wake()
	case "abort":
		h.aborts.Add(-1)
	}
}

// halt releases the dialogs, which pi would wait for, and parks a queue that has rows.
func (s *session) halt() {
	s.board.CancelAll()
	s.queue.loop.Aborting()
}

// takeAnswer closes the dialog that a line answers. pi has had the line too: it
// ignores ids that are not its own, and an extension gets its answer unchanged.
func (s *session) takeAnswer(line []byte) {
	if gjson.GetBytes(line, "type").Str != "extension_ui_response" || !gjson.ValidBytes(line) {
		return
	}
	// The protocol cannot refuse an answer, so one that does not fit is a no.
	// Its names are read as pi reads them, by exact case.
	var answer client.Answer
	fields := gjson.GetBytes(line, "{id,confirmed,value,cancelled,remember}").Raw
	if json.Unmarshal([]byte(fields), &answer) != nil || errors.Is(s.board.Answer(answer), dialog.ErrInvalid) {
		_ = s.board.Answer(client.Answer{ID: gjson.GetBytes(line, "id").Str, Cancelled: true}) // it may be too late
	}
}
