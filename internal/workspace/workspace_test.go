package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

const (
	initGit   = "git init -q -b main; git config user.name test; git config user.email test@example.test\n"
	commitAll = "\ngit add -A; git commit -qm step\n"
)

// folder returns a new folder in which a script has run.
func folder(t testing.TB, script string) string {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "project")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	sh(t, dir, script)
	return dir
}

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFiles(t *testing.T) {
	const files = "mkdir -p main node_modules src; touch src/Main.go domain.go main/x m-a-i-n other node_modules/main.js\n"
	want := []string{"src/Main.go", "domain.go", "main/x", "m-a-i-n"}
	for _, script := range []string{files, files + initGit + "echo node_modules > .gitignore"} {
		dir := folder(t, script)
		for _, limit := range []int{2, 10} {
			if got := must(Files(t.Context(), dir, "mAin", limit)); !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestFolders(t *testing.T) {
	dir := folder(t, "mkdir a B .c; touch file; ln -s a link; ln -s nowhere broken")
	if got := must(Folders(dir + "/a/..")); got.Path != dir || got.Parent != filepath.Dir(dir) || !slices.Equal(got.Folders, []string{"a", "B", "link", ".c"}) {
		t.Errorf("got %+v", got)
	}
}
