package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// Damage returns the numbers, from one, of the damaged lines that break the
// ancestry of the file's present conversation. pi gives the model nothing from
// before the last of them. For a line that is gone, it names the one that follows.
func Damage(path string) (lines []int, err error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	err = f.ancestry(leaf, func(l line) bool {
		if l.isStandIn() {
			for _, number := range l.get("details.lines").Array() {
				lines = append(lines, int(number.Int()))
			}
		}
		return true
	})
	slices.Sort(lines)
	return slices.Compact(lines), err
}

// gap is where an entry was that another names as its parent.
type gap struct {
	// standIn is an entry with the lost one's id, which tells of the loss.
	standIn line
	// before is the entry that the lost one continued. It has no id if there is none.
	before position
}

// gaps returns a file's gaps by the id of the lost entry.
func (f file) gaps() (map[string]gap, error) {
	finder := newGapFinder(f.Name())
	err := forwards(f, 0, func(l line) bool {
		finder.read(l)
		return true
	})
	return finder.gaps, err
}

// gapFinder is given every line of a file, in order.
type gapFinder struct {
	path   string
	gaps   map[string]gap
	number int              // of the latest line
	ends   map[string]int64 // of the entries so far, by id
	// recent holds the last entry and the damaged lines since.
	recent loss
	// legible holds the damaged lines whose id can still be read.
	legible map[string]loss
}

// loss is some damaged lines, and the id of the entry that they continued.
type loss struct {
	lines  []int
	parent string
}

func newGapFinder(path string) *gapFinder {
	return &gapFinder{path: path, gaps: map[string]gap{}, ends: map[string]int64{}, legible: map[string]loss{}}
}

// read returns what is to be written for a line in a mended copy: nothing if it
// is damaged, and a stand-in before it if it is the first to name a lost parent.
func (g *gapFinder) read(l line) []line {
	g.number++
	kind, id, parent := l.get("type").Str, l.get("id").Str, l.get("parentId").Str
	switch {
	case len(bytes.TrimSpace(l.data)) == 0:
		return nil
	case kind == "" || !isJSON(l.data):
		g.recent.lines = append(g.recent.lines, g.number)
		if _, known := g.ends[parent]; known && id != "" {
			g.legible[id] = loss{[]int{g.number}, parent}
		}
		return nil
	case kind == "session":
		return []line{l}
	}
	mended := []line{l}
	_, known := g.ends[parent]
	if _, bridged := g.gaps[parent]; parent != "" && !known && !bridged {
		g.gaps[parent] = g.bridge(parent, l.get("timestamp").Str)
		mended = []line{g.gaps[parent].standIn, l}
	}
	g.ends[id], g.recent = l.end(), loss{parent: id}
	return mended
}

// bridge makes the gap for a lost entry. Unless its own line says otherwise, it
// lay just before its first child and continued the entry before it.
func (g *gapFinder) bridge(id, timestamp string) gap {
	lost, ok := g.legible[id]
	if !ok {
		lost = g.recent
	}
	var what string
	switch n := len(lost.lines); n {
	case 0:
		lost.lines = []int{g.number}
		what = fmt.Sprintf("The entry before line %d of `%s` is missing", g.number, g.path)
	case 1:
		what = fmt.Sprintf("Line %d of `%s` is damaged", lost.lines[0], g.path)
	default:
		what = fmt.Sprintf("Lines %d to %d of `%s` are damaged", lost.lines[0], lost.lines[n-1], g.path)
	}
	content, _ := json.Marshal(what + ", so a part of the conversation is lost here.") // a string always encodes
	standIn := note{ID: id, Timestamp: timestamp, Content: content, Details: map[string][]int{"lines": lost.lines}}
	return gap{line{nowhere, standIn.encode(lost.parent)}, position{g.ends[lost.parent], lost.parent}}
}

// note is an entry that both people and the model are shown.
type note struct {
	Type       string           `json:"type"`
	ID         string           `json:"id"`
	ParentID   *string          `json:"parentId"`
	Timestamp  string           `json:"timestamp"`
	CustomType string           `json:"customType"`
	Content    json.RawMessage  `json:"content"`
	Display    bool             `json:"display"`
	Details    map[string][]int `json:"details,omitempty"`
}

func (n note) encode(parent string) []byte {
	n.Type, n.CustomType, n.Display = "custom_message", cmp.Or(n.CustomType, "pier-damage"), true
	if parent != "" {
		n.ParentID = &parent
	}
	data, _ := json.Marshal(n) // the content is valid JSON
	return data
}

// asNote returns a note that takes a message's place and content.
func (l line) asNote() line {
	content := cmp.Or(l.get("message.content").Raw, `""`)
	n := note{ID: l.get("id").Str, Timestamp: l.get("timestamp").Str, Content: json.RawMessage(content)}
	return line{l.offset, n.encode(l.get("parentId").Str)}
}
