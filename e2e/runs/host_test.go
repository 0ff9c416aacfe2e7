package runs

import (
	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// host is one session of the server or of `pier pi`, seen from outside. Its
// methods fail the test if the host cannot be reached.
type host interface {
	// operate returns the queue's reply, which may be a refusal.
	operate(queue.Operation) queue.Reply
	// add appends rows so that none can start before all are there.
	add([]client.PlanRow) (ids []string)
	snapshot() queue.Snapshot
	// stop is the server's Stop, and the RPC client's abort.
	stop()
	// idle reports that no run is under way at this instant. One may be due.
	idle() bool
	// dialogs returns the open questions, and perhaps earlier ones.
	dialogs() []client.Dialog
	answer(client.Answer)
	// file is pi's file for the present conversation.
	file() string
	// restart ends pier with SIGTERM, and crash with SIGKILL. Both then start it
	// again on the same session.
	restart()
	crash()
}
