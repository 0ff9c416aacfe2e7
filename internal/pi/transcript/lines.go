// Package transcript reads pi's session files without starting pi.
//
// A file is a header and then one JSON entry a line. Entries form a tree: each
// names an earlier one as its parent, and the conversation is the path from the
// last entry to the root. That path is therefore read backwards from the end of
// the file, and the latest page costs the same however long the file is.
//
// A crash can leave a torn line anywhere. As in pi, a line that is not valid
// JSON does not exist, and a valid one counts even without its newline. But
// where the path leads to an entry that is lost, pi stops, and this package puts
// a stand-in that tells of the loss and leads on to the entries before it.
package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
)

const blockSize = 64 << 10

// line is one line of a file, without its newline. Its bytes are valid only
// until the next line is read.
type line struct {
	offset int64
	data   []byte
}

// nowhere is the offset of a stand-in for a lost entry, which is in no file.
const nowhere = -1

func (l line) isStandIn() bool { return l.offset == nowhere }

// end returns the offset after the line, or zero for a stand-in.
func (l line) end() int64 {
	if l.isStandIn() {
		return 0
	}
	return l.offset + int64(len(l.data))
}

func (l line) get(path string) gjson.Result { return gjson.GetBytes(l.data, path) }

func (l line) writeTo(w io.Writer) error {
	_, err := w.Write(l.data)
	if err == nil {
		_, err = io.WriteString(w, "\n")
	}
	return err
}

// isEntry reports whether the line is whole and is not the header.
func (l line) isEntry() bool {
	kind := l.get("type").Str
	return kind != "" && kind != "session" && isJSON(l.data)
}

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// forwards visits the lines from the offset on, until visit returns false.
func forwards(f io.ReaderAt, offset int64, visit func(line) bool) error {
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	scanner := bufio.NewScanner(io.NewSectionReader(f, offset, math.MaxInt64-offset))
	scanner.Buffer(block[:], math.MaxInt)
	scanner.Split(splitLines)
	for scanner.Scan() {
		if !visit(line{offset, scanner.Bytes()}) {
			break
		}
		offset += int64(len(scanner.Bytes())) + 1
	}
	return scanner.Err()
}

// splitLines keeps carriage returns, which bufio.ScanLines would drop from the
// count of offsets.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// backwards visits the lines before the offset, last first, until visit
// returns false.
func backwards(f io.ReaderAt, offset int64, visit func(line) bool) error {
	var buffer, pending []byte // pending is read but not visited, and starts at offset
	for {
		i := lastNewline(pending)
		if i >= 0 || offset == 0 {
			if !visit(line{offset + int64(i) + 1, pending[i+1:]}) || i < 0 {
				return nil
			}
			pending = pending[:i]
			continue
		}
		// Doubling keeps a very long line linear.
		n := int(min(offset, int64(max(blockSize, len(pending)))))
		size := n + len(pending)
		if size > len(buffer) {
			buffer = make([]byte, size+blockSize)
		}
		copy(buffer[n:], pending)
		offset -= int64(n)
		if _, err := f.ReadAt(buffer[:n], offset); err != nil {
			return err
		}
		pending = buffer[:size]
	}
}

// lastNewline is bytes.LastIndexByte, which reads a byte at a time, with whole
// stretches ruled out first by IndexByte, which reads many.
func lastNewline(data []byte) int {
	const stretch = 128
	for len(data) > stretch && bytes.IndexByte(data[len(data)-stretch:], '\n') < 0 {
		data = data[:len(data)-stretch]
	}
	return bytes.LastIndexByte(data, '\n')
}

// position is a place on a conversation's path: the entry with this id, which
// ends at or before this offset. Without an id it is the last entry there.
// At offset zero it is the stand-in with this id.
type position struct {
	end int64
	id  string
}

var leaf = position{end: math.MaxInt64}

// file is an open session file, as long as it was when opened.
type file struct {
	*os.File
	size int64
}

func open(path string) (file, error) {
	f, err := os.Open(path)
	if err != nil {
		return file{}, err
	}
	info, err := f.Stat()
	if err != nil {
		return file{}, errors.Join(err, f.Close())
	}
	return file{f, info.Size()}, nil
}

// ancestry visits the entry at a position and then its ancestors, until visit
// returns false. A lost entry is visited as its stand-in.
func (f file) ancestry(from position, visit func(line) bool) error {
	lost, err := f.climb(from, nil, visit)
	if lost == "" || err != nil {
		return err
	}
	gaps, err := f.gaps()
	for err == nil {
		gap, ok := gaps[lost]
		if !ok || !visit(gap.standIn) || gap.before.id == "" {
			break
		}
		lost, err = f.climb(gap.before, gaps, visit)
	}
	return err
}

// climb is ancestry as far as the first lost entry, whose id it returns. The
// gaps, where known, spare it looking for that entry in the rest of the file.
func (f file) climb(from position, gaps map[string]gap, visit func(line) bool) (lost string, err error) {
	if from.end == 0 {
		return from.id, nil
	}
	want := from.id
	err = backwards(f, min(from.end, f.size), func(l line) bool {
		id := l.get("id")
		if (want != "" && id.Str != want) || !l.isEntry() {
			if lost == "" && want != "" && l.get("parentId").Str == want {
				lost = want // unless an earlier line turns out to be that entry
			}
			return true
		}
		want, lost = l.get("parentId").Str, ""
		if !visit(l) {
			return false
		}
		lost = want
		_, isGap := gaps[want]
		// The oldest files have no ids: every entry continues the one before.
		return !isGap && (want != "" || !id.Exists())
	})
	return lost, err
}

// lineage returns the entries from the root to a position, without their bytes
// unless they are stand-ins. With linesAt it reads a conversation in order,
// holding one entry at a time.
func (f file) lineage(to position) (entries []line, err error) {
	err = f.ancestry(to, func(l line) bool {
		if !l.isStandIn() {
			l.data = nil
		}
		entries = append(entries, l)
		return true
	})
	slices.Reverse(entries)
	return entries, err
}

// linesAt visits a lineage in the form that pi can go on from. Providers refuse a
// tool's result that does not follow its call, so those after a gap become notes.
func (f file) linesAt(entries []line, visit func(line) bool) error {
	afterGap := false
	return f.storedAt(entries, func(l line) bool {
		switch {
		case l.isStandIn():
			afterGap = true
		case !afterGap:
		case l.get("message.role").Str == "toolResult":
			l = l.asNote()
		case l.get("message.role").Str == "assistant":
			afterGap = false
		}
		return visit(l)
	})
}

// storedAt visits a lineage as it is.
func (f file) storedAt(entries []line, visit func(line) bool) error {
	// standIns visits those that come next, and reports whether to read on.
	standIns := func() bool {
		for ; len(entries) > 0 && entries[0].isStandIn(); entries = entries[1:] {
			if !visit(entries[0]) {
				return false
			}
		}
		return len(entries) > 0
	}
	if !standIns() {
		return nil
	}
	return forwards(f, entries[0].offset, func(l line) bool {
		if l.offset != entries[0].offset {
			return true
		}
		entries = entries[1:]
		return visit(l) && standIns()
	})
}
