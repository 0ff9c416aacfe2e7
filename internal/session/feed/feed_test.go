package feed

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pier/pier/client"
)

func chunk(kind, delta string) client.Frame {
	return client.Frame{Chunk: &client.Chunk{Type: kind, ID: "t", Delta: delta}}
}

func tool(kind, call, output string, preliminary bool) client.Frame {
	return client.Frame{Chunk: &client.Chunk{Type: kind, ToolCallID: call, Output: &output, Preliminary: preliminary}}
}

func note(text string) client.Frame {
	return client.Frame{Payload: &client.Control{Control: client.ControlError, Message: text}}
}

// brief names a frame in a word or two.
func brief(data string) string {
	var f client.Frame
	if err := json.Unmarshal([]byte(data), &f); err != nil {
		return err.Error()
	}
	switch c := f.Chunk; {
	case c != nil && c.Output != nil:
		return strings.TrimSpace(c.Type + " " + c.ToolCallID + " " + *c.Output)
	case c != nil:
		return strings.TrimSpace(c.Type + " " + c.Delta)
	case f.Payload.Message != "":
		return f.Payload.Message
	}
	return f.Payload.Control
}

// catchUp returns what a reader gets that joins now, and the mark after each frame.
func catchUp(f *Feed, lastEventID string) (frames, marks []string) {
	r := f.join(lastEventID, make(chan struct{}, 1))
	defer r.leave()
	for more := true; more; {
		var batch []delivery
		batch, more, _ = r.take(nil)
		for _, d := range batch {
			_, data, _ := strings.Cut(string(d.text), "data: ")
			frames, marks = append(frames, brief(data)), append(marks, d.mark)
		}
	}
	return frames, append(marks, r.mark())
}

func position(f *Feed) string {
	_, marks := catchUp(f, "")
	return marks[len(marks)-1]
}

func expect(t *testing.T, f *Feed, lastEventID string, want ...string) {
	t.Helper()
	if got, _ := catchUp(f, lastEventID); !slices.Equal(got, want) {
		t.Errorf("got %.200q, want %.200q", got, want)
	}
}

func TestJoiningGivesThePresentState(t *testing.T) {
	f := New("s")
	f.Stick("a", note("a1"))
	f.Stick("b", note("b1"), note("b2"))
	f.Stick("c", note("c1"))
	f.Publish(note("passing"))
	f.Stick("a", note("a2"))
	f.Unstick("c", note("c closed"))
	expect(t, f, "", "a2", "b1", "b2")
}

func TestJoiningMidReply(t *testing.T) {
	f := New("s")
	f.Publish(chunk("start", ""), chunk("text-start", ""), chunk("text-delta", "Hel"), chunk("text-delta", "lo"))
	expect(t, f, "", "start", "text-start", "text-delta Hello")
	f.Publish(chunk("text-delta", "!"))
	expect(t, f, "", "start", "text-start", "text-delta Hello!")

	f.Publish(chunk("finish-step", ""), tool("tool-input-available", "1", "", false), tool("tool-input-available", "2", "", false),
		tool("tool-output-available", "1", "old", true), tool("tool-output-available", "1", "new", true),
		tool("tool-output-error", "2", "", false))
	expect(t, f, "", "tool-input-available 1", "tool-output-available 1 new")
}

func TestACutRunLeavesNothingBehind(t *testing.T) {
	f := New("s")
	f.Publish(chunk("start", ""), chunk("text-delta", "x"), tool("tool-input-available", "1", "", false))
	f.EndRun()
	expect(t, f, "")
}

func TestResumingFromAnUnknownPositionResets(t *testing.T) {
	f := New("s")
	f.Stick("a", note("a"))
	f.Stick("b", note("b"))
	_, marks := catchUp(f, "")
	for name, id := range map[string]string{
		"another feed's":     position(New("s")),
		"garbage":            "?",
		"ahead of the log":   f.epoch + "-99",
		"inside the state":   marks[0],
		"an overflowing one": f.epoch + "-99999999999999999999999",
	} {
		t.Run(name, func(t *testing.T) { expect(t, f, id, "reset", "a", "b") })
	}
	expect(t, f, marks[1])
}

func TestReplacedBulkyStateIsNotReplayed(t *testing.T) {
	f := New("s")
	from, large := position(f), strings.Repeat("x", bulky)
	f.Stick("queue", note(large+"1"))
	f.Publish(note("between"))
	f.Stick("queue", note(large+"2"))
	expect(t, f, from, "between", large+"2")
}

func TestMalformedRawJSONCostsOneFrame(t *testing.T) {
	f := New("s")
	from := position(f)
	f.Publish(client.Frame{Chunk: &client.Chunk{Type: "data-x", Data: json.RawMessage("{")}}, note("next"))
	if got, _ := catchUp(f, from); len(got) != 2 || !strings.HasPrefix(got[0], "a frame was dropped") || got[1] != "next" {
		t.Errorf("got %q", got)
	}
}

// However often a reader is cut off, and wherever, it ends up with the reply exactly once.
func TestResumingNeitherSkipsNorRepeats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := New("s")
		f.Stick("state", note("state"))
		f.Publish(chunk("start", ""))
		var sent, seen, last string
		read := func(cut bool) {
			frames, marks := catchUp(f, last)
			if cut {
				frames = frames[:rapid.IntRange(0, len(frames)).Draw(t, "received")]
			}
			for i, frame := range frames {
				if delta, ok := strings.CutPrefix(frame, "text-delta "); ok {
					seen += delta
				} else if frame == "reset" {
					seen = ""
				}
				last = marks[i]
			}
		}
		for i, publish := range rapid.SliceOf(rapid.Bool()).Draw(t, "steps") {
			if publish {
				sent += fmt.Sprint(i, ";")
				f.Publish(chunk("text-delta", fmt.Sprint(i, ";")))
			} else {
				read(true)
			}
		}
		if read(false); seen != sent {
			t.Fatalf("saw %q of %q", seen, sent)
		}
	})
}

func TestNoFrameOutgrowsWhatAClientReads(t *testing.T) {
	f := New("s")
	from, text := position(f), strings.Repeat("语", 3*largestDelta)
	f.Publish(chunk("start", ""), chunk("text-delta", text))
	for _, lastEventID := range []string{from, ""} {
		frames, _ := catchUp(f, lastEventID)
		var joined string
		for _, frame := range frames[1:] {
			if joined += strings.TrimPrefix(frame, "text-delta "); len(frame) > 3*largestDelta {
				t.Errorf("a delta holds %d bytes", len(frame))
			}
		}
		if joined != text {
			t.Errorf("got %d bytes of %d", len(joined), len(text))
		}
	}
	from = position(f)
	f.Publish(note(strings.Repeat("x", largestFrame)), note("next"))
	expect(t, f, from, "a frame was dropped: it holds more than 8 MiB", "next")
}

func FuzzLastEventID(f *testing.F) {
	for _, id := range []string{"", "e", "e-2", "x-1,e-4", "e-3~1", "e-18446744073709551615", "e-1,e-x"} {
		f.Add(id)
	}
	feed, log := New("s"), []string{"a", "b", "c", "d"}
	feed.epoch = "e"
	feed.Stick("state", note("a"))
	feed.Publish(note("b"), note("c"), note("d"))
	f.Fuzz(func(t *testing.T, id string) {
		got, _ := catchUp(feed, id)
		resumed := len(got) <= len(log) && slices.Equal(got, log[len(log)-len(got):]) && strings.Contains(id, fmt.Sprint(len(log)-len(got)))
		if id != "" && !resumed && !slices.Equal(got, []string{client.ControlReset, "a"}) {
			t.Errorf("got %q, want the rest of the log or a reset", got)
		}
	})
}
