package whose

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/git"
)

// This file parts the rows' changes from the user's, within one file too.

// Parts is a folder's uncommitted work by who did it.
type Parts struct {
	// Rows lead from HEAD to what the rows alone would have made. Index takes the user's index along, so that what they have staged stays so.
	Rows, Index []checkpoint.Difference
	// RowIDs has the runs that had a part in Rows.
	RowIDs map[string]bool
	// Users names every file that has changes of the user's, and Tangled those of them from which the rows' cannot be parted.
	Users, Tangled []string
}

// Part divides every file that differs from HEAD.
func (s *Survey) Part(ctx context.Context) (p Parts, err error) {
	p.RowIDs = map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(s.changed)) {
		head, index, now := s.versions(path)
		rows, err := s.rowsVersion(ctx, path)
		staged := rows
		switch {
		case err != nil, rows == head, s.stagedByRows(ctx, path) && (index != now || rows == now):
		case index == now:
			staged = now
		default:
			staged, err = Merge(ctx, s.Git(), head, index, rows)
		}
		if errors.Is(err, ErrConflict) {
			p.Tangled, rows = append(p.Tangled, path), head
		} else if err != nil {
			return p, err
		}
		if rows != now {
			p.Users = append(p.Users, path)
		}
		if rows == head {
			continue
		}
		p.Rows = append(p.Rows, checkpoint.Difference{Path: path, Old: head, New: rows})
		if staged != index {
			p.Index = append(p.Index, checkpoint.Difference{Path: path, Old: index, New: staged})
		}
		passed, _ := walk(s.edits[path], head, now)
		for _, e := range passed {
			p.RowIDs[e.rowID] = true
		}
	}
	return p, nil
}

// rowsVersion returns HEAD's version of a file with the rows' changes alone.
func (s *Survey) rowsVersion(ctx context.Context, path string) (rows version, err error) {
	head, _, now := s.versions(path)
	passed, whole := walk(s.edits[path], head, now)
	switch {
	case slices.Contains(s.Now.LeftOut, path), len(passed) == 0:
		return head, nil
	case whole:
		return now, nil
	case head == none && passed[0].old != none: // the user's untracked file
		return head, ErrConflict
	}
	rows = head
	for _, e := range joined(passed) {
		if rows, err = Merge(ctx, s.Git(), e.old, rows, e.new); err != nil {
			return head, err
		}
	}
	// What the user has taken back is no longer the rows' to commit. Lines that they have only rewritten conflict here, and stay.
	both, err := Merge(ctx, s.Git(), head, now, rows)
	if err == nil {
		return Merge(ctx, s.Git(), both, rows, now)
	} else if errors.Is(err, ErrConflict) && now != none {
		return rows, nil
	}
	return head, err
}

// ErrConflict means that two changes of a file do not merge.
var ErrConflict = errors.New("the changes conflict")

// either is a three-way merge of values that have no parts. It fails if both sides have changed, and differently.
func either[T comparable](base, ours, theirs T) (_ T, ok bool) {
	if base == ours {
		return theirs, true
	}
	return ours, base == theirs || ours == theirs
}

// Merge makes in our version of a file the changes from base to theirs.
func Merge(ctx context.Context, repo git.Repo, base, ours, theirs checkpoint.Version) (merged checkpoint.Version, err error) {
	merged, ok := either(base, ours, theirs)
	if ok {
		return merged, nil
	}
	if slices.ContainsFunc([]version{base, ours, theirs}, func(v version) bool { return !v.Regular() }) {
		return none, ErrConflict
	}
	merged.Mode, _ = either(base.Mode, ours.Mode, theirs.Mode) // a regular file has only two modes, so these cannot conflict
	if merged.ID, ok = either(base.ID, ours.ID, theirs.ID); ok {
		return merged, nil
	}
	merge := repo.Command(ctx, "merge-file", "--stdout", "--quiet", "/dev/fd/3", "/dev/fd/4", "/dev/fd/5")
	for _, v := range []version{ours, base, theirs} {
		file, err := unnamedCopy(ctx, repo, v.ID)
		if err != nil {
			return none, err
		}
		defer file.Close()
		merge.ExtraFiles = append(merge.ExtraFiles, file)
	}
	text, err := merge.Output()
	if _, refused := errors.AsType[*exec.ExitError](err); refused { // also for a binary file
		return none, cmp.Or(context.Cause(ctx), ErrConflict)
	} else if err != nil {
		return none, err
	}
	merged.ID, err = repo.Feed(ctx, string(text), "hash-object", "-w", "--no-filters", "--stdin")
	return merged, err
}

// unnamedCopy returns a blob in a file that no kill leaves behind.
func unnamedCopy(ctx context.Context, repo git.Repo, id string) (*os.File, error) {
	content, err := repo.Command(ctx, "cat-file", "blob", id).Output()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "pier-merge-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = file.WriteAt(content, 0)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
