package confine

import (
	"io"
	"testing"

	"github.com/pier/pier/internal/sandbox"
)

func TestASessionIsForgottenButForItsScratchFolder(t *testing.T) {
	shell := Shell{Keeper: sandbox.NewKeeper(), Session: "a"}
	first := shell.state()
	first.untold = []byte("put back")
	if shell.Forget(); shell.state() != first {
		t.Fatal("what the model has yet to hear is gone")
	}
	first.tellUntold(io.Discard)
	if shell.Forget(); shell.state() == first || shell.state().name != first.name {
		t.Errorf("%p is now %p, and the folder %s is %s", first, shell.state(), first.name, shell.state().name)
	}
	if other := (Shell{Keeper: shell.Keeper, Session: "b"}); other.state().name == first.name {
		t.Error("two sessions share a folder")
	}
}
