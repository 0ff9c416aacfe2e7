package queue

import (
	"strings"
	"testing"
)

func FuzzParseCommand(f *testing.F) {
	for _, text := range []string{"/verify make test\n", "\uFEFF /Sleep\t5m", "/pier:what x", "/fabric  await a", "/pi:verify", "/src/a.go is slow", "/"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c, ok := ParseCommand(Row{Text: text, Images: []Image{{}}}); ok {
			t.Errorf("with an image it is %+v", c)
		}
		c, ok := ParseCommand(Row{Text: text})
		if !ok {
			return
		}
		// The arguments may go to a shell, so they are the row's very bytes.
		if trimmed := strings.TrimFunc(text, isBlank); trimmed[0] != '/' || !strings.HasSuffix(trimmed, c.Args) {
			t.Fatalf("got %+v", c)
		}
		plain := "/pier:" + c.Name + " " + c.Args
		if again, _ := ParseCommand(Row{Text: plain}); again.Name != c.Name || again.Args != c.Args {
			t.Errorf("%+v, written as %q, is %+v", c, plain, again)
		}
	})
}
