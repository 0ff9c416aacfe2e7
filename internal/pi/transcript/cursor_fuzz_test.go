package transcript

import (
	"errors"
	"strings"
	"testing"
)

func FuzzCursor(f *testing.F) {
	files := []string{
		write(f, head, said("a", "", "user", "1"), said("b", "a", "assistant", "2")),
		write(f, head, said("c", "", "user", "3"), said("d", "c", "assistant", "4")),
	}
	for _, cursor := range []string{"", "0.0.", "1.9223372036854775807.c", "2.1.a", "0.-1.a", must(NewReader().Page("s", files, "", 1)).NextCursor} {
		f.Add(cursor)
	}
	whole := ids(readAll(10, files...))
	f.Fuzz(func(t *testing.T, cursor string) {
		page, err := NewReader().Page("s", files, cursor, 10)
		if err != nil && !errors.Is(err, ErrCursor) || !strings.HasPrefix(whole, ids(page.Messages)) {
			t.Errorf("got %q, %v; want the start of the transcript, or ErrCursor", ids(page.Messages), err)
		}
	})
}
