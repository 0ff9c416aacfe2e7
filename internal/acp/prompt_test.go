package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/queue"
)

func FuzzAFilesNameIsNoCommand(f *testing.F) {
	f.Add("file:///verify%20a#L1", "")
	f.Add("/verify `a`", "b")
	f.Fuzz(func(t *testing.T, uri, text string) {
		d, err := compose([]sdk.ContentBlock{sdk.ResourceLinkBlock("name", uri), sdk.TextBlock(text)})
		if _, is := queue.ParseCommand(queue.Row{Text: d.text}); is || err != nil {
			t.Errorf("got %q and %v", d.text, err)
		}
	})
}
