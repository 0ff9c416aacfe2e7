package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pier/pier/internal/gate"
)

func TestAWorktreeHasTheSettingsOfItsProject(t *testing.T) {
	dir := projectKey(t.TempDir())
	project, tree := filepath.Join(dir, "shop"), filepath.Join(dir, "shop.worktrees", "one")
	for path, text := range map[string]string{
		filepath.Join(project, FolderFile): `{"deny": ["deploy*"], "worktree": {"setup": "planted"}}`, filepath.Join(tree, ".git"): "gitdir: elsewhere",
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatalf("%s could not be written", path)
		}
	}
	source, err := Open(filepath.Join(dir, "config.json"))
	if err != nil {
		t.Fatal(err)
	}
	for folder, rule := range map[string]string{project: "make a", tree: "make b"} {
		if err := source.Allow(folder, []string{rule}); err != nil {
			t.Fatal(err)
		}
	}
	for _, folder := range []string{project, tree} {
		c, err := source.For(folder)
		if err != nil {
			t.Fatal(err)
		}
		if rules := c.Rules(gate.Auto); len(rules.Allow) != 2 || !slices.Equal(rules.Deny, []string{"deploy*"}) || c.Setup() != "" {
			t.Errorf("%s has %+v, and the setup %q", folder, rules, c.Setup())
		}
	}
}

func TestAFolderReachedByALinkKeepsItsRestrictions(t *testing.T) {
	dir, source := t.TempDir(), open(t, "{}")
	must(t, os.MkdirAll(dir+"/shop/web", 0o700))
	write(t, filepath.Join(dir, "shop", FolderFile), `{"deny": ["deploy*"]}`)
	for link, target := range map[string]string{"top": "shop", "below": "shop/web"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
		c, err := source.For(filepath.Join(dir, link))
		if must(t, err); !slices.Equal(c.Deny, []string{"deploy*"}) {
			t.Errorf("by a link to %s, deny is %q", target, c.Deny)
		}
	}
}
