package pi

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
)

// FuzzReadLines holds the reader to a definition that needs the whole input at once.
func FuzzReadLines(f *testing.F) {
	f.Add([]byte("{}\n\n{\"a\":\"\u2028\"}\r\n\r\ncut short"), uint16(0))
	f.Add([]byte("\r\nshort\n"), uint16(1<<16-1)) // CR and LF fall either side of the buffer's end
	f.Add(bytes.Repeat([]byte("long"), 20_000), uint16(40_000))
	f.Add([]byte("\x00\xff\rx\n"), uint16(3))
	f.Fuzz(func(t *testing.T, data []byte, padding uint16) {
		const limit = 100_000
		input := strings.Repeat("x", int(padding)) + string(data)
		var want []string
		tooLong := false
		for line := range strings.Lines(input) {
			if tooLong = len(line) > limit; tooLong {
				break
			}
			if text := strings.TrimRight(line, "\r\n"); text != "" && strings.HasSuffix(line, "\n") {
				want = append(want, text)
			}
		}
		for _, chop := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.HalfReader} {
			var got [][]byte // compared last, when a reused buffer would have changed them
			err := readLines(chop(strings.NewReader(input)), limit, func(line []byte) { got = append(got, line) })
			if (err != nil) != tooLong || !slices.EqualFunc(got, want, func(g []byte, w string) bool { return string(g) == w }) {
				t.Fatalf("got %q, %v; want %q, too long %t", got, err, want, tooLong)
			}
		}
	})
}

func TestASlowListenerHoldsUpPiButNotItsOwnCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, big := newMailbox(func(Event) {}), Event{Raw: make([]byte, backlogLimit+1)}
		put := make(chan bool, 3)
		go func() {
			for range cap(put) {
				box.put(big)
				put <- true
			}
		}()
		expect := func(count int) {
			t.Helper()
			if synctest.Wait(); len(put) != count {
				t.Fatalf("%d events were read, want %d", len(put), count)
			}
		}
		expect(1)
		box.take()
		expect(2)
		box.unlimit()
		expect(3)
	})
}
