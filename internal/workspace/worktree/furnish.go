package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// includeFile lists the ignored files that a worktree needs, in the syntax of .gitignore.
const includeFile = ".worktreeinclude"

// drafts is a folder that exists until the tree is furnished, and holds each copy until it is whole.
// It lies beside the tree, where no merge would commit what a kill has left.
func (t *Tree) drafts() string { return t.Path + ".unfinished" }

// furnish fills a tree that git has registered. It replaces nothing that is there.
func (t *Tree) furnish(ctx context.Context, from, cwd string) (notes []string, err error) {
	if err := os.MkdirAll(t.drafts(), 0o700); err != nil {
		return nil, err
	}
	if err := checkOut(ctx, t.in(ctx, t.Path)); err != nil {
		return nil, err
	}
	notes = t.submodules(ctx, from, t.Path)
	exposed, err := t.include(ctx, from)
	if err != nil {
		return nil, fmt.Errorf("what %s lists could not be copied: %w", includeFile, err)
	}
	if len(exposed) > 0 {
		notes = append(notes, fmt.Sprintf("Not copied, as the worktree's branch does not ignore them: %s.", checkpoint.Listed(exposed)))
	}
	if err := os.MkdirAll(cwd, 0o750); err != nil { // git leaves out a folder without tracked files
		return nil, err
	}
	return notes, os.RemoveAll(t.drafts())
}

// checkOut gives a tree its files, unless it has an index, which git writes last.
// The git of a pier that was killed may still be at it, and is waited for.
func checkOut(ctx context.Context, repo git.Repo) error {
	own, err := repo.GitDir(ctx)
	index := filepath.Join(own, "index")
	if err != nil || fspath.Exists(index) {
		return err
	}
	hold, err := checkpoint.AwaitAlone(ctx, own)
	if err != nil {
		return err
	}
	defer hold.Release()
	if fspath.Exists(index) {
		return nil
	}
	_ = os.Remove(index + ".lock") // there is one if that git was killed too
	_, err = hold.Lend(repo).Run(ctx, "reset", "--quiet", "--hard")
	return err
}

// include copies what includeFile lists. It returns the files that it left out because a merge would commit them.
func (t *Tree) include(ctx context.Context, from string) (exposed []string, err error) {
	list := filepath.Join(t.top(), includeFile)
	if info, missing := os.Stat(list); missing != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // most projects have none
	}
	repo := t.in(ctx, from)
	out, err := repo.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+list)
	if err != nil {
		return nil, err
	}
	wanted, err := repo.Ignored(ctx, git.Records(out))
	if err != nil {
		return nil, err
	}
	wanted = slices.DeleteFunc(wanted, func(name string) bool {
		path := filepath.Join(t.Path, name)
		return fspath.Exists(path) || behindLink(t.Path, path)
	})
	safe, err := t.in(ctx, t.Path).Ignored(ctx, wanted)
	if err != nil {
		return nil, err
	}
	for _, name := range wanted { // both are in git's order
		if len(safe) == 0 || safe[0] != name {
			exposed = append(exposed, name)
			continue
		}
		if safe, err = safe[1:], t.copyEntry(from, name); err != nil {
			return nil, err
		}
	}
	return exposed, nil
}

// behindLink reports whether anything but folders lies between a tree's top and a path.
func behindLink(top, path string) bool {
	for dir := filepath.Dir(path); len(dir) > len(top); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// copyEntry copies a file with its mode, or a link as a link. Folders get the mode of their originals.
func (t *Tree) copyEntry(from, name string) error {
	source, target := filepath.Join(from, name), filepath.Join(t.Path, name)
	info, err := os.Lstat(source)
	if errors.Is(err, fs.ErrNotExist) || fspath.Exists(target) {
		return nil
	} else if err != nil {
		return err
	}
	if dir := filepath.Dir(filepath.Clean(name)); dir != "." {
		if err := t.copyEntry(from, dir); err != nil {
			return err
		}
	}
	switch {
	case info.IsDir():
		return os.Mkdir(target, info.Mode().Perm()|0o700)
	case info.Mode().Type() == fs.ModeSymlink:
		link, err := os.Readlink(source)
		return cmp.Or(err, os.Symlink(link, target))
	case !info.Mode().IsRegular():
		return nil
	}
	in, err := os.OpenInRoot(from, name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.CreateTemp(t.drafts(), "")
	if err != nil {
		return err
	}
	_, err = out.ReadFrom(in)
	if err := cmp.Or(err, out.Chmod(info.Mode().Perm()), out.Close()); err != nil {
		return errors.Join(err, os.Remove(out.Name()))
	}
	return os.Rename(out.Name(), target)
}

// submodules clones each one from the copy in another working tree, so no address in .gitmodules is ever used.
func (t *Tree) submodules(ctx context.Context, from, to string) (notes []string) {
	if !fspath.Exists(filepath.Join(to, ".gitmodules")) {
		return nil
	}
	repo := t.in(ctx, to)
	out, _ := repo.Run(ctx, "config", "-z", "--blob", "HEAD:.gitmodules", "--get-regexp", `^submodule\..*\.path$`) // it fails if there is none
	for _, entry := range git.Records(out) {
		key, path, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		listed, _ := repo.Run(ctx, "--literal-pathspecs", "ls-tree", "HEAD", "--", path)
		fields, source, target := strings.Fields(listed), filepath.Join(from, path), filepath.Join(to, path)
		if len(fields) < 3 || fields[1] != "commit" || !filepath.IsLocal(path) || !filepath.IsLocal(name) || fspath.Exists(filepath.Join(target, ".git")) {
			continue
		}
		if err := t.cloneModule(ctx, repo, name, source, target, fields[2]); err != nil {
			notes = append(notes, fmt.Sprintf("The submodule %s is empty: %v.", strings.TrimPrefix(target, t.Path+"/"), err))
		} else {
			notes = append(notes, t.submodules(ctx, source, target)...)
		}
	}
	return notes
}

func (t *Tree) cloneModule(ctx context.Context, parent git.Repo, name, source, target, commit string) error {
	if !fspath.Exists(filepath.Join(source, ".git")) || behindLink(filepath.Dir(t.top()), filepath.Join(source, ".git")) {
		return errors.New("the project has not checked it out")
	}
	original := t.in(ctx, source)
	if has, _ := commitOf(ctx, original, commit); has == "" {
		return fmt.Errorf("the project's copy lacks the commit %.12s", commit)
	}
	own, err := parent.GitDir(ctx)
	data := filepath.Join(own, "modules", name)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(data), 0o750)); err != nil {
		return err
	}
	_, err = git.In(ctx, parent.Dir, t.Environ, "GIT_ALLOW_PROTOCOL=file", "GIT_NO_LAZY_FETCH=1").Run(ctx,
		"clone", "--quiet", "--local", "--no-checkout", "--template=", "--origin=origin", "--separate-git-dir="+data, "--", source, target)
	if err != nil {
		return err
	}
	clone := t.in(ctx, target)
	if _, err = clone.Run(ctx, "checkout", "--quiet", "--force", "--detach", commit); err != nil {
		return err
	}
	if url, _ := original.Run(ctx, "config", "remote.origin.url"); url != "" {
		_, err = clone.Run(ctx, "config", "--", "remote.origin.url", url)
	}
	return err
}
