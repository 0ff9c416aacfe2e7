package crash

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

// sent is a row that pier has acknowledged. Its text is unique.
type sent struct {
	text string
	// steer rows may pass rows that were sent to the end of the queue.
	steer bool
	// removed rows must never run.
	removed bool
}

// faults names the rows that broke a promise.
type faults struct{ lost, twice, outOfOrder, unasked []string }

func (f faults) none() bool { return reflect.ValueOf(f).IsZero() }

// audit compares the rows that were acknowledged, in order, with those that ran
// and those that are still queued.
func audit(acknowledged []sent, ran, queued []string) (f faults) {
	position := map[string]int{}
	for i, text := range slices.Concat(ran, queued) {
		if _, seen := position[text]; !seen {
			position[text] = i
		} else if i < len(ran) { // a queued row may have run since the queue was read
			f.twice = append(f.twice, text)
		}
	}
	latest, latestSteer := -1, -1
	for _, row := range acknowledged {
		at, found := position[row.text]
		switch {
		case row.removed && found:
			f.unasked = append(f.unasked, row.text)
		case row.removed:
		case !found:
			f.lost = append(f.lost, row.text)
		case at < latestSteer || at < latest && !row.steer:
			f.outOfOrder = append(f.outOfOrder, row.text)
		case row.steer:
			latestSteer = at
		default:
			latest = at
		}
	}
	return f
}

func TestAuditFindsEachFault(t *testing.T) {
	rows := []sent{{text: "a"}, {text: "s", steer: true}, {text: "b"}, {text: "x", removed: true}}
	for _, test := range []struct {
		ran, queued []string
		want        faults
	}{
		{[]string{"s", "a"}, []string{"a", "b"}, faults{}},
		{[]string{"a"}, []string{"b"}, faults{lost: []string{"s"}}},
		{[]string{"a", "s", "s", "b"}, nil, faults{twice: []string{"s"}}},
		{[]string{"s", "b"}, []string{"a"}, faults{outOfOrder: []string{"b"}}},
		{[]string{"a", "b", "s"}, nil, faults{outOfOrder: []string{"b"}}},
		{[]string{"a", "s", "b", "x"}, nil, faults{unasked: []string{"x"}}},
	} {
		if got := audit(rows, test.ran, test.queued); !reflect.DeepEqual(got, test.want) {
			t.Errorf("ran %q, queued %q: got %+v, want %+v", test.ran, test.queued, got, test.want)
		}
	}
}

// entry is a line of pi's session file.
type entry struct {
	ID, ParentID string
	Message      struct {
		Role      string
		Timestamp int64
		Content   json.RawMessage
	}
}

func (e entry) text() string {
	var parts []struct{ Text string }
	if json.Unmarshal(e.Message.Content, &parts) != nil || len(parts) == 0 {
		return string(e.Message.Content)
	}
	return parts[0].Text
}

// userMessages returns what the user said in all of pi's conversations, oldest
// first. It shares no code with pier, and goes by text where pier goes by stamps.
// A message that its conversation has forgotten is an error.
func userMessages(agentDir string) (texts []string, err error) {
	files, err := filepath.Glob(filepath.Join(agentDir, "sessions", "*", "*.jsonl"))
	if err != nil {
		return nil, err
	}
	var conversations [][]entry
	for _, file := range files {
		said, err := readConversation(file)
		if err != nil {
			return nil, err
		}
		if len(said) > 0 {
			conversations = append(conversations, said)
		}
	}
	slices.SortFunc(conversations, func(a, b []entry) int { return cmp.Compare(a[0].Message.Timestamp, b[0].Message.Timestamp) })
	for _, e := range slices.Concat(conversations...) {
		texts = append(texts, e.text())
	}
	return texts, nil
}

func readConversation(file string) (said []entry, err error) {
	data, err := os.ReadFile(file)
	if os.IsNotExist(err) { // pier removes a spare pi's unused file
		return nil, nil
	}
	parents, last := map[string]string{}, ""
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) != nil {
			continue // as pi skips a torn line
		}
		if parents[e.ID], last = e.ParentID, e.ID; e.Message.Role == "user" {
			said = append(said, e)
		}
	}
	remembered := map[string]bool{}
	for id := last; id != ""; id = parents[id] {
		remembered[id] = true
	}
	for _, e := range said {
		if !remembered[e.ID] {
			return nil, fmt.Errorf("%q is in %s, but no longer in its conversation", e.text(), file)
		}
	}
	return said, err
}
