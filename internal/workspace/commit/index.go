package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// This file writes the commit's own files, and the user's index.

const (
	indexFile   = "index"
	messageFile = "message"
	noteFile    = "note"
	// lockWait outlasts an editor's `git status`.
	lockWait = 2 * time.Second
)

// note is what a commit is meant to be.
type note struct {
	Parent, Tree string
	// Users is as in whose.Parts.
	Users, Remarks []string
}

func (c committer) name(file string) string { return filepath.Join("pier-commit-"+c.SessionID, file) }
func (c committer) path(file string) string { return filepath.Join(c.gitDir.Name(), c.name(file)) }

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// readNote checks what goes to git, as the project's code can write there.
func (c committer) readNote() (n note, found bool) {
	data, _, err := git.ReadFile(c.gitDir, c.name(noteFile))
	if err != nil || json.Unmarshal(data, &n) != nil || !objectID.MatchString(n.Tree) {
		return note{}, false
	}
	return n, true
}

func (c committer) clear() { _ = c.gitDir.RemoveAll(c.name("")) } // it takes only space

func (c committer) prepare(ctx context.Context, n note, message string) error {
	data, err := json.Marshal(n)
	if err = cmp.Or(err, c.gitDir.MkdirAll(c.name(""), 0o700)); err != nil {
		return err
	}
	return cmp.Or(c.writeIndex(ctx, n.Tree), c.gitDir.WriteFile(c.name(messageFile), []byte(message+"\n"), 0o600), c.gitDir.WriteFile(c.name(noteFile), data, 0o600))
}

// writeIndex starts from the user's, so that git need not read every file again. git itself writes
// only in pier's data, where nobody can have put a link.
func (c committer) writeIndex(ctx context.Context, tree string) error {
	dir := filepath.Join(c.Place.DataDir, c.name(""))
	if err := cmp.Or(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	own, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer own.Close()
	if err := git.CopyIndex(c.gitDir, indexFile, own, indexFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := c.Git().With("GIT_INDEX_FILE="+filepath.Join(dir, indexFile)).Run(ctx, "read-tree", "--reset", tree); err != nil {
		return err
	}
	draft := c.name(indexFile + ".lock") // which takes the place of one that a kill has left
	if err := git.CopyIndex(own, indexFile, c.gitDir, draft); err != nil {
		return err
	}
	return c.gitDir.Rename(draft, c.name(indexFile))
}

// stage gives files their new versions in the user's index, all or none.
func (c committer) stage(ctx context.Context, changes []checkpoint.Difference) error {
	if len(changes) == 0 {
		return nil
	}
	var entries []string
	for _, d := range changes {
		entries = append(entries, d.Entry())
	}
	for began := time.Now(); ; time.Sleep(lockWait / 20) {
		_, err := c.user.Anew(ctx).Feed(ctx, git.Joined(entries), "update-index", "--replace", "-z", "--index-info")
		if !git.Exited(err, 128) || !strings.Contains(err.Error(), "index.lock': File exists") {
			return err
		} else if time.Since(began) > lockWait {
			return fmt.Errorf("another git is using the index; if none is running, remove %s", filepath.Join(c.gitDir.Name(), "index.lock"))
		}
	}
}

func reversed(changes []checkpoint.Difference) (back []checkpoint.Difference) {
	for _, d := range changes {
		back = append(back, checkpoint.Difference{Path: d.Path, Old: d.New, New: d.Old})
	}
	return back
}
