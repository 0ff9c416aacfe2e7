package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

func TestOnlyAReplyThatWasCutEndsWithMaxTokens(t *testing.T) {
	parked := client.Session{Pause: &queue.Pause{Cause: queue.CauseError, Code: "incomplete-reply"}}
	for stop, want := range map[string]sdk.StopReason{"length": sdk.StopReasonMaxTokens, "stop": ""} {
		teller := newTeller("/")
		teller.message(message{Message: client.Message{Key: "a", Role: roleAssistant, StopReason: stop}})
		if got := endingOf(parked, nil, nil, teller.cutShort); got.reason != want || (got.err == nil) != (want != "") {
			t.Errorf("%s: got %+v", stop, got)
		}
	}
}
