package queue

import (
	"cmp"
	"slices"
)

// item is a row in the timeline.
type item struct {
	Row
	rank int64

	inFlight, uncertain bool
	// attempt names the last dispatch of the row for as long as a late
	// acknowledgement of that dispatch would still be about the same content.
	attempt string
	// expressIn is the pause epoch in which the row was marked Express.
	expressIn int64
	// heldBy names the edit whose abandonment holds the row. Saving that edit releases it.
	heldBy  string
	unsaved damage
}

// damage is how much of a row has changed since it was stored: its place and flags, also its text, or also its images.
type damage int

const (
	intact damage = iota
	placement
	wording
	content
)

func (it *item) entry() Entry {
	return Entry{Row: it.clone(), Rank: it.rank, Reserved: it.inFlight || it.uncertain}
}

// timeline holds the committed rows in order, and notes which of them changed,
// so that a write is as large as the change and not as the queue.
type timeline struct {
	items []*item // by rank
	byID  map[string]*item
	size  size // of items

	changed []*item // may hold rows that have since left
	gone    []Departure
}

// rankGap separates the ranks of rows added at either end.
const rankGap = 1 << 32

func (t *timeline) index(it *item) int {
	i, _ := slices.BinarySearchFunc(t.items, it.rank, func(other *item, rank int64) int { return cmp.Compare(other.rank, rank) })
	return i
}

// add puts a new row at index i.
func (t *timeline) add(it *item, i int) {
	t.byID[it.ID] = it
	t.size = t.size.plus(sizeOf(it.Text, it.Images))
	t.mark(it, content)
	t.link(it, i)
}

// drop takes a row out for good.
func (t *timeline) drop(it *item, fate string) {
	t.unlink(it)
	delete(t.byID, it.ID)
	t.size = t.size.minus(sizeOf(it.Text, it.Images))
	it.unsaved = intact
	t.gone = append(t.gone, Departure{Row: it.Row, Fate: fate})
}

func (t *timeline) rewrite(it *item, text string, images []Image) {
	if text == it.Text && slices.Equal(images, it.Images) {
		return
	}
	t.size = t.size.plus(sizeOf(text, images)).minus(sizeOf(it.Text, it.Images))
	t.mark(it, wording)
	if !slices.Equal(images, it.Images) {
		t.mark(it, content)
	}
	it.Text, it.Images, it.attempt = text, images, ""
}

func (t *timeline) unlink(it *item) {
	if i := t.index(it); i > 0 {
		t.items = slices.Delete(t.items, i, i+1)
		return
	}
	t.items[0] = nil
	t.items = t.items[1:]
}

// link puts a row at index i and ranks it there. Where its neighbours leave no
// room, it spreads out the smallest surrounding stretch that is sparse enough.
// Longer stretches must be sparser, which keeps the rows rewritten per move
// logarithmic even if every move aims at one spot.
func (t *timeline) link(it *item, i int) {
	t.items = slices.Insert(t.items, i, it)
	for reach := 0; ; reach = 2*reach + 1 {
		from, to := max(0, i-reach), min(len(t.items), i+reach+1)
		count := int64(to - from)
		before, step := int64(0), int64(rankGap)
		switch {
		case from > 0 && to < len(t.items):
			before = t.items[from-1].rank
			step = (t.items[to].rank - before) / (count + 1)
		case from > 0:
			before = t.items[from-1].rank
		case to < len(t.items):
			before = t.items[to].rank - (count+1)*step
		}
		if step < count*count {
			continue
		}
		for n, spread := range t.items[from:to] {
			spread.rank = before + int64(n+1)*step
			t.mark(spread, placement)
		}
		return
	}
}

func (t *timeline) mark(it *item, d damage) {
	if it.unsaved == intact {
		t.changed = append(t.changed, it)
	}
	it.unsaved = max(it.unsaved, d)
}

// takeChanges moves what has changed into d.
func (t *timeline) takeChanges(d *Delta) {
	for _, it := range t.changed {
		switch it.unsaved {
		case wording, content:
			entry := it.entry()
			entry.SameImages = it.unsaved == wording
			d.Put = append(d.Put, entry)
		case placement:
			d.Placed = append(d.Placed, it.entry())
		}
		it.unsaved = intact
	}
	d.Gone, t.gone, t.changed = t.gone, nil, nil
}

// returnChanges undoes takeChanges for a delta that could not be written.
func (t *timeline) returnChanges(d Delta) {
	markAll := func(entries []Entry, as damage) {
		for _, e := range entries {
			if it := t.byID[e.ID]; it != nil {
				t.mark(it, as)
			}
		}
	}
	markAll(d.Put, content)
	markAll(d.Placed, placement)
	t.gone = slices.Concat(d.Gone, t.gone)
}
