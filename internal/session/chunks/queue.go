package chunks

import (
	"fmt"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/queue"
)

// A queue frame spends about previewBudget bytes on text, however many rows share it.
const (
	previewBudget = 128 << 10
	minPreview    = 100
	maxPreview    = 2000
)

// QueueFrames returns the two frames that report a queue, and about how many
// bytes they take. unfinished says that resume would first continue a cut run.
func QueueFrames(s queue.Snapshot, unfinished bool) (frames []client.Frame, size int) {
	view := client.QueueView{
		Revision: s.Revision, Rows: make([]client.RowView, len(s.Rows)), Modes: s.Modes,
		Paused: s.Paused, PauseCause: string(s.PauseCause), PauseReason: s.PauseReason, Pause: s.Pause, ErrorHold: s.ErrorHold,
		GracefulPausePending: s.GracefulPausePending, Unfinished: unfinished, Compaction: string(s.Compaction),
	}
	if s.Editing != nil {
		view.Editing, view.EditID = s.Editing.SelectedID, s.Editing.ID
	}
	uncertain, inFlight := set(s.UncertainRowIDs), map[string]bool(nil)
	if s.InFlight != nil {
		inFlight = set(s.InFlight.RowIDs)
	}
	lists := client.QueueLists{Steering: []string{}, FollowUp: []string{}}
	limit := min(maxPreview, max(minPreview, previewBudget/max(1, len(s.Rows))))
	for i, row := range s.Rows {
		preview := clip.Bytes(row.Text, limit)
		if row.Lane == queue.Steer {
			lists.Steering = append(lists.Steering, preview)
		} else {
			lists.FollowUp = append(lists.FollowUp, preview)
		}
		_, command := queue.ParseCommand(row)
		view.Rows[i] = client.RowView{
			ID: row.ID, Lane: row.Lane, Paused: row.Paused, Command: command, Truncated: len(row.Text) > limit,
			InFlight: inFlight[row.ID], Uncertain: uncertain[row.ID], Images: imageRefs(s.SessionID, row),
		}
		const perRow = 48 // its id, its lane and the punctuation
		size += perRow + 2*len(preview)
	}
	chunk := Data("data-pi-queue", lists)
	control := client.Control{Control: client.ControlQueue, Steering: lists.Steering, FollowUp: lists.FollowUp, Queue: &view}
	return []client.Frame{{Chunk: &chunk}, {Payload: &control}}, size
}

func imageRefs(sessionID string, row queue.Row) (refs []client.ImageRef) {
	for n, image := range row.Images {
		url := fmt.Sprintf("sessions/%s/queue/rows/%s/images/%d", sessionID, row.ID, n)
		refs = append(refs, client.ImageRef{URL: url, MimeType: image.MimeType})
	}
	return refs
}

func set(ids []string) map[string]bool {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return members
}
