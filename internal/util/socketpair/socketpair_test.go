package socketpair

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
)

func TestEachSideSeesTheOthersEnd(t *testing.T) {
	ours, theirs, err := New()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	echo := exec.CommandContext(t.Context(), "cat")
	echo.Stdin, echo.Stdout, echo.Stderr = theirs, theirs, os.Stderr
	_, unsent := io.WriteString(ours, "hello")
	err = errors.Join(unsent, echo.Start(), theirs.Close(), ours.CloseWrite())
	got, unread := io.ReadAll(ours)
	if err = errors.Join(err, unread, echo.Wait()); err != nil || string(got) != "hello" {
		t.Errorf("got %q and %v", got, err)
	}
}
