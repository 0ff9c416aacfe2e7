package sidetree

import (
	"errors"
	"os"
	"testing"
)

func TestOnlyAWorktreeHasAProject(t *testing.T) {
	top := t.TempDir() + "/shop"
	holder := Holder(top)
	if err := errors.Join(
		os.MkdirAll(holder+"/clone/.git", 0o700), os.Mkdir(holder+"/tree", 0o700), os.WriteFile(holder+"/tree/.git", nil, 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string][2]string{
		holder + "/tree": {top, "tree"}, holder + "/tree/web/src": {top + "/web/src", "tree"},
		top: {}, holder: {}, holder + "/clone": {}, holder + "/gone": {},
	} {
		if project, name := Project(dir); [2]string{project, name} != want {
			t.Errorf("%s: got %q and %q", dir, project, name)
		}
	}
}
