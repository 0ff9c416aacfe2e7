package programs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyATrustedProgramIsFound(t *testing.T) {
	planted, plain, good := t.TempDir(), t.TempDir(), t.TempDir()
	if err := errors.Join(
		os.WriteFile(planted+"/tool", nil, 0o700), os.WriteFile(plain+"/tool", nil, 0o600), os.WriteFile(good+"/tool", nil, 0o700),
	); err != nil {
		t.Fatal(err)
	}
	t.Chdir(planted)
	searchPath := strings.Join([]string{"", ".", "../" + filepath.Base(planted), planted, plain, good}, ":")
	trusted := func(path string) bool { return path != planted+"/tool" }
	for name, want := range map[string]string{"tool": good + "/tool", "other": "/usr/bin/other", "/opt//tool": "/opt/tool"} {
		if got := Find(name, searchPath, trusted); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
