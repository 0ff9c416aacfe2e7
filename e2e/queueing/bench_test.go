package queueing

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// noise returns an image of about 5 MB.
func noise(b *testing.B) queue.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, 1120, 1120))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix) // it cannot fail
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		b.Fatal(err)
	}
	return queue.Image{Type: "image", MimeType: "image/png", Data: base64.StdEncoding.EncodeToString(file.Bytes())}
}

// BenchmarkChange times changes over HTTP, each synced to SQLite. A round is an
// enqueue and a remove, the three requests of an edit, or a move there and back.
// The row that is edited and moved is the one with the image, which the server
// scales down on its way in.
func BenchmarkChange(b *testing.B) {
	s := servertest.New(b)
	for _, state := range []struct {
		name   string
		rows   int
		images []queue.Image
	}{{"rows=5", 5, nil}, {"rows=5000", queue.MaxRows - 1, nil}, {"image=5MB", 5, []queue.Image{noise(b)}}} {
		id, round := s.NewSession(b), 0
		do := func(b *testing.B, op queue.Operation) string {
			reply, err := s.Operate(b.Context(), id, op)
			if err != nil {
				b.Fatal(err)
			}
			return reply.RowID
		}
		plan := client.Plan{Paused: true, Rows: slices.Repeat([]client.PlanRow{{Text: "Fix the next failing test."}}, state.rows-1)}
		if _, err := s.Stage(b.Context(), id, plan); err != nil {
			b.Fatal(err)
		}
		row := do(b, queue.Operation{Type: queue.OpEnqueue, Lane: queue.FollowUp, Text: "Look at this.", Images: state.images})
		run := func(name string, change func(*testing.B)) {
			b.Run(name+"/"+state.name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					round++
					change(b)
				}
			})
		}
		run("enqueue", func(b *testing.B) {
			do(b, queue.Operation{Type: queue.OpRemove, ID: do(b, queue.Operation{Type: queue.OpEnqueue, Lane: queue.FollowUp, Text: "One more."})})
		})
		run("edit", func(b *testing.B) {
			do(b, queue.Operation{Type: queue.OpEditBegin, ID: row})
			do(b, queue.Operation{Type: queue.OpEditPatch, Patch: &queue.Patch{Text: new(fmt.Sprint("Version ", round))}})
			do(b, queue.Operation{Type: queue.OpEditSave})
		})
		run("move", func(b *testing.B) {
			do(b, queue.Operation{Type: queue.OpMove, ID: row, Index: new(0)})
			do(b, queue.Operation{Type: queue.OpMove, ID: row, Index: new(state.rows / 2)})
		})
	}
}
