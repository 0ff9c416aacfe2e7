package terminal

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/pier/pier/client"
)

const (
	// A screen that joins gets this much of the past.
	keptBytes     = 256 << 10
	keptStretches = 1000
	// The past is forgotten in steps of about this size.
	stretchBytes = 16 << 10
	keptModes    = 64
)

// history is the latest output of a terminal, with the size at which each part was printed.
// Each byte takes one position, and so does the start of a stretch: a reader thus hears of a resize alone.
type history struct {
	stretches []stretch // never empty
	// modes are those that forgotten output has set, such as the alternate screen, in that order.
	modes []mode
}

type stretch struct {
	at   int64
	size client.TerminalSize
	data []byte
}

func (s stretch) end() int64 { return s.at + 1 + int64(len(s.data)) }

type mode struct {
	number int
	state  byte // h or l
}

func newHistory(size client.TerminalSize) history { return history{stretches: []stretch{{size: size}}} }

func (h *history) last() *stretch { return &h.stretches[len(h.stretches)-1] }

// begin starts a stretch, and forgets what is then too old.
func (h *history) begin(size client.TerminalSize) {
	at := h.last().end()
	h.stretches = append(h.stretches, stretch{at: at, size: size})
	for at-h.stretches[0].at > keptBytes || len(h.stretches) > keptStretches {
		h.noteModes(h.stretches[0].data)
		h.stretches = slices.Delete(h.stretches, 0, 1)
	}
}

// print ends a full stretch before a line break or an escape sequence if it can,
// so that what remains of the history does not start in the middle of one.
func (h *history) print(data []byte) {
	if s := h.last(); len(s.data) >= stretchBytes {
		if cut := bytes.IndexAny(data, "\r\n\x1b"); cut >= 0 || len(s.data) >= 2*stretchBytes {
			cut = max(cut, 0)
			s.data, data = append(s.data, data[:cut]...), data[cut:]
			h.begin(s.size)
		}
	}
	h.last().data = append(h.last().data, data...)
}

var modeChange = regexp.MustCompile(`\x1b\[\?([\d;]+)([hl])`)

func (h *history) noteModes(data []byte) {
	for _, change := range modeChange.FindAllSubmatch(data, -1) {
		for digits := range bytes.SplitSeq(change[1], []byte{';'}) {
			if number, err := strconv.Atoi(string(digits)); err == nil {
				h.modes = append(slices.DeleteFunc(h.modes, func(m mode) bool { return m.number == number }), mode{number, change[2][0]})
				h.modes = h.modes[max(0, len(h.modes)-keptModes):]
			}
		}
	}
}

// since returns the output from a position on.
func (h *history) since(from int64) client.TerminalOutput {
	out := client.TerminalOutput{Pieces: []client.TerminalPiece{}, Next: h.last().end()}
	if first := h.stretches[0]; from < first.at || from > out.Next {
		modes := []byte{}
		for _, m := range h.modes {
			modes = fmt.Appendf(modes, "\x1b[?%d%c", m.number, m.state)
		}
		from, out.Skipped = first.at, true
		out.Pieces = append(out.Pieces, client.TerminalPiece{TerminalSize: first.size, Data: modes})
	}
	for _, s := range h.stretches {
		if from < s.end() {
			out.Pieces = append(out.Pieces, client.TerminalPiece{TerminalSize: s.size, Data: append([]byte{}, s.data[max(0, from-s.at-1):]...)})
		}
	}
	return out
}
