package queueing

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

var pixel = queue.Image{
	Type: "image", MimeType: "image/png",
	Data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
}

func (s *session) patch(p queue.Patch) { s.do(queue.Operation{Type: queue.OpEditPatch, Patch: &p}) }

func (s *session) on(id, operation string) { s.do(queue.Operation{Type: operation, ID: id}) }

func TestReworkingAQueueWhileItRuns(t *testing.T) {
	scenarios{
		"rows run as they were last arranged": func(s *session) {
			run := s.startHeld("!bash true")
			ids := s.stage("A", "B", "C", "D")
			s.do(queue.Operation{Type: queue.OpMove, ID: ids[3], Index: new(0)})
			s.do(queue.Operation{Type: queue.OpLane, ID: ids[3], Lane: queue.Steer})
			s.do(queue.Operation{Type: queue.OpReorder, ID: ids[0], Direction: 1})
			s.on(ids[2], queue.OpRemove)
			run.release()
			s.expectDone("work", "D", "B", "A")
		},
		"drafts over many rows are saved together": func(s *session) {
			run := s.startHeld()
			ids := s.stage("A", "B", "C", "D")
			s.on(ids[1], queue.OpEditBegin)
			s.patch(queue.Patch{Text: new("B2"), Images: &[]queue.Image{pixel}})
			s.do(queue.Operation{Type: queue.OpMove, ID: ids[1], Index: new(3)})
			s.on(ids[2], queue.OpEditSelect)
			s.patch(queue.Patch{Removed: new(true)})
			run.release()
			s.awaitWait("person")
			s.expectTurns("work", "A")
			s.just(queue.OpEditSave)
			if s.expectDone("D", "B2"); len(s.lastRequest().Messages[len(s.lastRequest().Messages)-1].Images) != 1 {
				s.t.Error("the model did not get the image")
			}
		},
		"a cancelled draft leaves no trace and locks nothing": func(s *session) {
			const draft = "a draft that was never saved"
			run := s.startHeld()
			ids := s.stage("A", "B")
			s.on(ids[1], queue.OpEditBegin)
			s.patch(queue.Patch{Text: new(draft), Lane: new(queue.Steer)})
			s.do(queue.Operation{Type: queue.OpReorder, ID: ids[1], Direction: -1})
			s.just(queue.OpEditCancel)
			s.stage("C")
			run.release()
			s.expectDone("work", "A", "B", "C")
			files, _ := filepath.Glob(filepath.Join(s.DataDir, "pier.db*"))
			for _, file := range append(files, s.AwaitStatus(s.t, s.id, client.StatusDone).SessionFile) {
				if data, err := os.ReadFile(file); err != nil || len(files) == 0 || bytes.Contains(data, []byte(draft)) {
					s.t.Errorf("%s holds the draft, or cannot be read: %v", file, err)
				}
			}
		},
		"an abandoned edit holds its row": func(s *session) {
			s.configure(`{"unattended": {"dialogTimeoutMs": 50}}`)
			run := s.startHeld()
			ids := s.stage("A", "B")
			s.on(ids[0], queue.OpEditBegin)
			s.awaitQueue(func(q queue.Snapshot) bool { return q.Editing == nil && q.Rows[0].Paused })
			run.release()
			s.awaitWait("person")
			s.expectTurns("work")
			s.do(queue.Operation{Type: queue.OpHold, ID: ids[0], Paused: new(false)})
			s.expectDone("A", "B")
		},
		"drained rows go as one, and past rows can be queued again": func(s *session) {
			run := s.startHeld()
			ids := s.stage("A", "B", "/thinking low", "C")
			s.on(ids[3], queue.OpRemove)
			s.just(queue.OpDrain)
			run.release()
			if s.expectDone("work", "A"); s.lastRequest().Prompt() != "A\n\nB" {
				s.t.Errorf("the model got %q", s.lastRequest().Prompt())
			}
			history, err := s.History(s.ctx, s.id, client.Page{Limit: 3})
			s.check(err)
			var fates []string
			for _, row := range history.Rows {
				fates = append(fates, row.Text+" "+row.Fate)
			}
			if want := []string{"/thinking low completed", "A\n\nB delivered", "B merged"}; !slices.Equal(fates, want) {
				s.t.Errorf("the history is %q, want %q", fates, want)
			}
			_, err = s.Requeue(s.ctx, s.id, ids[3])
			s.check(err)
			s.expectDone("C")
		},
		"a subscriber hears each outcome": func(s *session) {
			var ids, got []string
			for frame, err := range s.Stream(s.ctx, s.id) {
				if s.check(err); ids == nil {
					ids = s.stage("A", "/thinking low", "/pier:verify false")
				}
				if frame.Chunk != nil && frame.Chunk.Type == "data-pier-dispatch" {
					var ack queue.Ack
					s.check(json.Unmarshal(frame.Chunk.Data, &ack))
					if got = append(got, ack.RowID+" "+string(ack.Outcome)); len(got) == len(ids) {
						break
					}
				}
			}
			if want := []string{ids[0] + " accepted", ids[1] + " completed", ids[2] + " rejected"}; !slices.Equal(got, want) {
				s.t.Errorf("got %q, want %q", got, want)
			}
		},
	}.play(t)
}
