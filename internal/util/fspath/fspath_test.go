package fspath

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWithinComparesWholeSteps(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"/a", "/a"}: true, {"/a", "/a/b"}: true, {"/", "/a"}: true, {"/", "/"}: true, {"a", "a/b"}: true,
		{"/a", "/ab"}: false, {"/a/b", "/a"}: false, {"", "/a"}: false, {"", ""}: false, {"/", "a"}: false, {"/", ""}: false,
	} {
		if got := Within(pair[0], pair[1]); got != want {
			t.Errorf("%q: got %v", pair, got)
		}
	}
}

func TestALinkExistsButDoesNotOpen(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.WriteFile(dir+"/file", nil, 0o600),
		os.Symlink("file", dir+"/link"), os.Symlink(".", dir+"/here"), os.Symlink("gone", dir+"/dangling")); err != nil {
		t.Fatal(err)
	}
	for name, opens := range map[string]bool{"file": true, "link": false, "here/file": false, "dangling": false, "gone": false} {
		path := filepath.Join(dir, name)
		f, err := OpenResolved(path, os.O_RDONLY)
		if err == nil {
			f.Close()
		}
		if (err == nil) != opens || Exists(path) != (name != "gone") {
			t.Errorf("%s: exists is %v, and opening gave %v", name, Exists(path), err)
		}
	}
}
