package shquote

import (
	"os/exec"
	"testing"
)

func TestTheShellReadsTheTextBack(t *testing.T) {
	for _, text := range []string{"", "a b", "it's ''", "$HOME `echo` \\ * ~ \"\n\xff"} {
		got, err := exec.Command("sh", "-c", "printf '<%s>' "+Word(text)).Output()
		if err != nil || string(got) != "<"+text+">" {
			t.Errorf("%q: got %q and %v", text, got, err)
		}
	}
}
