package approval

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

// It limits the whole process, and so is not parallel.
func TestAFailedWriteSparesTheLauncherInUse(t *testing.T) {
	const room = 1 << 20
	dir, text := t.TempDir(), strings.Repeat("#", 2*room)
	path, err := storeLauncher(dir, text)
	if err != nil {
		t.Fatal(err)
	}
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}); err != nil {
		t.Fatal(err)
	}
	_, failure := storeLauncher(dir, text)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	kept, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); failure == nil || string(kept) != text || len(files) != 1 {
		t.Errorf("the write gave %v, and left %d bytes of %d among %v", failure, len(kept), len(text), files)
	}
}
