package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pier/pier/client"
)

// A review is for reading. Past these limits it names files without their lines, and at last only counts them.
const (
	maxFileDiff = 128 << 10
	maxAllDiffs = 2 << 20
	maxChanges  = 2000
)

// change is a changed file, with the number of parts that it has in git's patch.
type change struct {
	client.FileChange
	parts int
	shown bool
}

// Changes compares two trees as `git diff` does. If there are too many files, the added ones give way.
func (f *Folder) Changes(ctx context.Context, from, to string, withDiffs bool) (files []client.FileChange, omitted int, err error) {
	if from == to {
		return nil, 0, nil
	}
	compare := []string{"diff-tree", "-r", "--find-renames", "--ignore-submodules=none", from, to}
	out, err := f.onTrees().Run(ctx, append(compare, "-z", "--raw", "--numstat")...)
	if err != nil {
		return nil, 0, err
	}
	all, room := f.parseChanges(out), maxChanges
	for _, added := range []bool{false, true} {
		for _, c := range all {
			if (c.Status == "added") == added && room > 0 {
				c.shown, room = true, room-1
			}
		}
	}
	if withDiffs {
		err = f.addDiffs(ctx, all, append(compare, "--patch"))
	}
	for _, c := range all {
		if c.shown {
			c.Diff = strings.ReplaceAll(strings.ToValidUTF8(c.Diff, "\uFFFD"), "\x00", "\uFFFD")
			files = append(files, c.FileChange)
		}
	}
	return files, len(all) - len(files), err
}

// parseChanges reads the output of --raw --numstat -z: the raw records of all files, and then each one's "added removed path".
func (f *Folder) parseChanges(out string) (all []*change) {
	differences, rest := ReadRaw(out)
	next := func() (record string) {
		record, rest, _ = strings.Cut(rest, "\x00")
		return record
	}
	for _, d := range differences {
		c := &change{FileChange: client.FileChange{Path: f.Shown(d.Path), Status: "modified"}, parts: 1}
		added, others, _ := strings.Cut(next(), "\t")
		removed, _, _ := strings.Cut(others, "\t")
		c.Added, _ = strconv.Atoi(added) // a binary file has "-"
		c.Removed, _ = strconv.Atoi(removed)
		switch {
		case d.from != "":
			c.Status, c.From = "renamed", f.Shown(d.from)
			next() // its two paths follow as records of their own
			next()
		case d.Old == Version{}:
			c.Status = "added"
		case d.New == Version{}:
			c.Status = "deleted"
		case d.Old.Mode != d.New.Mode && (!d.Old.Regular() || !d.New.Regular()): // git shows a change of type as a deletion and an addition
			c.parts = 2
		}
		all = append(all, c)
	}
	return all
}

// addDiffs reads the patch as it comes, and no further than there is room.
func (f *Folder) addDiffs(ctx context.Context, all []*change, args []string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := f.onTrees().Command(ctx, args...)
	patch, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	var parts []*change
	for _, c := range all {
		parts = append(parts, slices.Repeat([]*change{c}, c.parts)...)
	}
	unread := readPatch(patch, parts)
	if len(unread) == 0 {
		return cmd.Wait()
	}
	for _, c := range unread {
		c.Truncated = true
	}
	stop()
	_ = cmd.Wait() // it says that it was stopped
	return nil
}

func readPatch(patch io.Reader, parts []*change) (unread []*change) {
	lines, room, at := bufio.NewReaderSize(patch, maxFileDiff), maxAllDiffs, -1
	var text []byte
	conclude := func() {
		if at >= 0 {
			parts[at].Diff, room, text = parts[at].Diff+string(text), room-len(text), text[:0]
		}
	}
	for whole := true; ; {
		line, err := lines.ReadSlice('\n')
		switch {
		case len(line) == 0:
			conclude()
			return nil
		case whole && bytes.HasPrefix(line, []byte("diff --git ")) && at+1 < len(parts):
			if conclude(); room <= 0 {
				return parts[at+1:]
			}
			at++
		case at < 0, !parts[at].shown, parts[at].Truncated, whole && bytes.HasPrefix(line, []byte("index ")):
		case len(text)+len(line) > maxFileDiff || err != nil:
			parts[at].Truncated = true
		default:
			text = append(text, line...)
		}
		whole = err == nil
	}
}
