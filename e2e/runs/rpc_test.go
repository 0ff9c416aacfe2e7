package runs

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"syscall"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

// rpcHost is one `pier pi --mode rpc`, over its standard streams.
type rpcHost struct {
	*rpctest.Client
	reporter
	world *pitest.World
}

func openOverRPC(t *testing.T, w *pitest.World) *rpcHost {
	return &rpcHost{Client: rpctest.Start(t, w), reporter: newReporter(t), world: w}
}

// convert copies one value into another by way of JSON.
func (h *rpcHost) convert(from, to any) {
	text, err := json.Marshal(from)
	h.check(err)
	h.check(json.Unmarshal(text, to))
}

func (h *rpcHost) operate(op queue.Operation) (reply queue.Reply) {
	id := rand.Text()
	request, err := json.Marshal(queue.Request{Version: queue.Version, RequestID: id, Operation: op})
	h.check(err)
	h.Prompt("/queue-steer-control " + string(request))
	notices := h.Records("method=notify", "message~"+id)
	if len(notices) != 1 {
		h.t.Fatalf("%s got %d replies", request, len(notices))
	}
	h.check(json.Unmarshal([]byte(notices[0].Get("message").Str), &reply))
	return reply
}

// add holds the first row until the last is there, as the wire takes one at a time.
func (h *rpcHost) add(rows []client.PlanRow) (ids []string) {
	for i, row := range rows {
		reply := h.operate(queue.Operation{Type: queue.OpEnqueue, Lane: row.Lane, Text: row.Text, Paused: new(i == 0)})
		h.check(reply.Err())
		ids = append(ids, reply.RowID)
	}
	h.check(h.operate(queue.Operation{Type: queue.OpHold, ID: ids[0], Paused: new(false)}).Err())
	return ids
}

func (h *rpcHost) snapshot() queue.Snapshot {
	reply := h.operate(queue.Operation{Type: queue.OpSnapshot})
	h.check(reply.Err())
	return *reply.Snapshot
}

func (h *rpcHost) stop() { h.Call("abort", nil) }

// idle goes by the events too, because a run has not settled while pi waits to retry it.
func (h *rpcHost) idle() bool {
	state, running := h.Call("get_state", nil).Get("data"), false
	for _, event := range h.Records("type~agent_") {
		running = event.Get("type").Str != "agent_settled"
	}
	return !running && !state.Get("isStreaming").Bool() && !state.Get("isCompacting").Bool()
}

func (h *rpcHost) dialogs() (all []client.Dialog) {
	for _, request := range h.Records("type=extension_ui_request") {
		if slices.Contains([]string{"select", "confirm", "input", "editor"}, request.Get("method").Str) {
			var d client.Dialog
			h.convert(request.Value(), &d)
			all = append(all, d)
		}
	}
	return all
}

func (h *rpcHost) answer(a client.Answer) {
	var record rpctest.Object
	a.Type = "extension_ui_response"
	h.convert(a, &record)
	h.Send(record)
}

func (h *rpcHost) file() string { return h.Call("get_state", nil).Get("data.sessionFile").Str }

func (h *rpcHost) restart() { h.respawn(syscall.SIGTERM) }

func (h *rpcHost) crash() { h.respawn(syscall.SIGKILL) }

func (h *rpcHost) respawn(signal syscall.Signal) {
	file := h.file()
	h.check(h.Process.Signal(signal))
	h.Wait()
	h.Client = rpctest.Start(h.t, h.world, "--session", file)
}
