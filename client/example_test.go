package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// Give a session a task, and print the reply as it is written. The examples run
// on real pi, with a scripted model that obeys lines such as "!say".
func Example() {
	ctx := context.Background()
	pier := client.New(os.Getenv("PIER_URL"), os.Getenv("PIER_TOKEN"))
	id, err := pier.Create(ctx, client.NewSession{Cwd: os.Getenv("PWD")})
	if err != nil {
		log.Fatal(err)
	}
	sent := false
	for frame, err := range pier.Stream(ctx, id) {
		if err == nil && !sent { // the stream is open now, so it misses nothing
			_, err = pier.Send(ctx, id, client.Prompt{Message: "!say High water is at noon."})
			sent = true
		}
		if err != nil {
			log.Fatal(err)
		}
		if frame.Chunk != nil && frame.Chunk.Type == "text-delta" {
			fmt.Print(frame.Chunk.Delta)
		}
		if frame.Payload != nil && frame.Payload.Snapshot != nil {
			if status := frame.Payload.Snapshot.Status; status == client.StatusDone || status == client.StatusParked {
				break
			}
		}
	}
	// Output: High water is at noon.
}

// Line up a plan without starting it, and change its order.
func ExampleClient_Stage() {
	ctx := context.Background()
	pier := client.New(os.Getenv("PIER_URL"), os.Getenv("PIER_TOKEN"))
	id, err := pier.Create(ctx, client.NewSession{Cwd: os.Getenv("PWD")})
	if err != nil {
		log.Fatal(err)
	}
	staged, err := pier.Stage(ctx, id, client.Plan{Plan: "- Fix the bug\n- /verify make test\n- Write a failing test", Paused: true})
	if err != nil {
		log.Fatal(err)
	}
	reply, err := pier.Do(ctx, id, queue.Request{Operation: queue.Operation{Type: queue.OpMove, ID: staged.RowIDs[2], Index: new(0)}})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range reply.Snapshot.Rows {
		fmt.Println(row.ID, row.Text)
	}
	// Output:
	// follow-up-3 Write a failing test
	// follow-up-1 Fix the bug
	// follow-up-2 /verify make test
}

// A job that may be run twice names its calls, and so acts once.
func ExampleWithKey() {
	ctx := client.WithKey(context.Background(), "nightly-build-1041")
	pier := client.New(os.Getenv("PIER_URL"), os.Getenv("PIER_TOKEN"))
	nightly := client.NewSession{Cwd: os.Getenv("PWD"), Title: "Nightly"}
	first, err := pier.Create(ctx, nightly)
	if err != nil {
		log.Fatal(err)
	}
	second, err := pier.Create(ctx, nightly)
	fmt.Println(first == second, err)

	nightly.Title = "Something else"
	_, err = pier.Create(ctx, nightly)
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		fmt.Println(refusal.Status, refusal.Code)
	}
	// Output:
	// true <nil>
	// 409 CONFLICT
}
