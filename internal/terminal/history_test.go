package terminal

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

var wide, narrow = client.TerminalSize{Cols: 80, Rows: 24}, client.TerminalSize{Cols: 40, Rows: 24}

func described(out client.TerminalOutput) (text string) {
	for _, p := range out.Pieces {
		text += fmt.Sprintf("<%d>%s", p.Cols, p.Data)
	}
	return text
}

func TestAReaderGetsEachByteAndSizeOnce(t *testing.T) {
	h, from := newHistory(wide), int64(0)
	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() {}, "<80>"},
		{func() {}, ""},
		{func() { h.print([]byte("ab")) }, "<80>ab"},
		{func() { h.begin(narrow) }, "<40>"},
		{func() { h.print([]byte("c")); h.begin(wide); h.print([]byte("d")) }, "<40>c<80>d"},
	} {
		step.do()
		out := h.since(from)
		if from = out.Next; described(out) != step.want || out.Skipped {
			t.Fatalf("got %+v, want %q", out, step.want)
		}
	}
	if got := described(h.since(0)); got != "<80>ab<40>c<80>d" {
		t.Errorf("a newcomer gets %q", got)
	}
	if !h.since(from + 1).Skipped {
		t.Error("a position in the future was taken")
	}
}

func TestWhatIsForgottenLeavesItsModes(t *testing.T) {
	h := newHistory(wide)
	h.print([]byte("\x1b[?25l\x1b[?1049;1h\x1b[?25h"))
	for range 1000 {
		h.print([]byte("31m" + strings.Repeat("x", 1000) + "\x1b[")) // each read ends inside a sequence
	}
	out := h.since(0)
	if got := string(out.Pieces[0].Data); !out.Skipped || got != "\x1b[?1049h\x1b[?1h\x1b[?25h" {
		t.Errorf("skipped: %t, with %q", out.Skipped, got)
	}
	if start := out.Pieces[1].Data; !bytes.HasPrefix(start, []byte("\x1b[31m")) {
		t.Errorf("the rest starts with %.10q", start)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	h := newHistory(wide)
	for range 1000 {
		h.print(bytes.Repeat([]byte{'x'}, 4096))
	}
	if kept := len(described(h.since(0))); kept < keptBytes-3*stretchBytes || kept > keptBytes+3*stretchBytes {
		t.Errorf("%d bytes are kept", kept)
	}
	for range 2 * keptStretches {
		h.begin(narrow)
	}
	if len(h.stretches) > keptStretches {
		t.Errorf("%d sizes are kept", len(h.stretches))
	}
}

func FuzzAReaderThatKeepsUpMissesNothing(f *testing.F) {
	f.Add([]byte("a\x1b[?1049;;99999999999999999999h\r\n"))
	f.Fuzz(func(t *testing.T, piece []byte) {
		h := newHistory(wide)
		piece = piece[:min(len(piece), stretchBytes)]
		data, from := bytes.Repeat(piece, stretchBytes/max(1, len(piece))), int64(0)
		for range keptBytes/stretchBytes + 4 {
			h.print(data)
			out, got := h.since(from), []byte{}
			for _, p := range out.Pieces {
				got = append(got, p.Data...)
			}
			if from = out.Next; out.Skipped || !bytes.Equal(got, data) || len(h.modes) > keptModes {
				t.Fatalf("at %d: %d of %d bytes, with %d modes", from, len(got), len(data), len(h.modes))
			}
		}
	})
}
