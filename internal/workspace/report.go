package workspace

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	anchored "github.com/rogpeppe/go-internal/diff"

	"github.com/pier/pier/client"
)

// A review is for reading. Past these limits it names files without their lines,
// and at last only counts them.
const (
	maxFile     = 1 << 20
	maxFileDiff = 128 << 10
	maxAllDiffs = 2 << 20
	maxChanges  = 2000
)

// version is a file at one time. A link's content is its target, as in git.
type version struct {
	exists   bool
	size     int64
	modified time.Time // zero in a commit
	known    bool      // content is the whole file
	content  []byte
}

// onDisk reads a file of at most limit bytes. Folders, pipes and devices count
// as absent.
func onDisk(path string, limit int64) version {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return version{}
	}
	v := version{exists: true, size: info.Size(), modified: info.ModTime()}
	switch {
	case v.size > limit:
		return v
	case info.Mode().IsRegular():
		v.content, err = os.ReadFile(path)
	default:
		var target string
		target, err = os.Readlink(path)
		v.content = []byte(target)
	}
	if err == nil {
		v.known, v.size = true, int64(len(v.content))
	}
	return v
}

func (v version) equal(other version) bool {
	if v.known && other.known {
		return bytes.Equal(v.content, other.content)
	}
	return v.exists == other.exists && (!v.exists || (v.size == other.size && v.modified.Equal(other.modified)))
}

func (v version) isText() bool {
	return !v.exists || (v.known && utf8.Valid(v.content) && bytes.IndexByte(v.content, 0) < 0)
}

// report collects changes within the limits.
type report struct {
	files []client.FileChange
	room  int
	// lone holds the added and the deleted files by content, to pair renames.
	lone map[loneFile]int
}

type loneFile struct {
	added bool
	sum   [sha256.Size]byte
}

func newReport() *report {
	return &report{files: []client.FileChange{}, room: maxAllDiffs, lone: map[loneFile]int{}}
}

func (r *report) add(name string, before, after version) {
	if before.equal(after) || r.pairRename(name, before, after) {
		return
	}
	change := client.FileChange{Path: name, Status: "modified"}
	from, to := "a/"+name, "b/"+name
	if !before.exists {
		change.Status, from = "added", "/dev/null"
	} else if !after.exists {
		change.Status, to = "deleted", "/dev/null"
	}
	if before.isText() && after.isText() {
		var diff string
		diff, change.Added, change.Removed = unified(from, to, before.content, after.content)
		if room := min(r.room, maxFileDiff); len(diff) > room {
			diff, change.Truncated = diff[:strings.LastIndexByte(diff[:room], '\n')+1], true
		}
		change.Diff = strings.Clone(diff)
		r.room -= len(diff)
	} else {
		change.Truncated = (before.exists && !before.known) || (after.exists && !after.known)
	}
	r.files = append(r.files, change)
}

// unified returns a diff, and how many lines it adds and removes.
func unified(from, to string, before, after []byte) (diff string, added, removed int) {
	diff = udiff.Unified(from, to, string(before), string(after))
	added, removed = countLines(diff)
	// udiff finds the shortest diff of up to 100 lines. Past that it gives up, and
	// replaces all between the first edits and the last.
	if added > 0 && removed > 0 && added+removed > 100 {
		_, other, _ := strings.Cut(string(anchored.Diff(from, before, to, after)), "\n") // its first line is a command
		if a, r := countLines(other); a+r < added+removed {
			return other, a, r
		}
	}
	return diff, added, removed
}

func countLines(diff string) (added, removed int) {
	// The line of the second name, +++, is no added line.
	return max(0, strings.Count(diff, "\n+")-1), strings.Count(diff, "\n-")
}

// pairRename joins an added and a deleted file of the same content.
func (r *report) pairRename(name string, before, after version) bool {
	if before.exists == after.exists || len(before.content)+len(after.content) == 0 {
		return false
	}
	sum := sha256.Sum256(slices.Concat(before.content, after.content))
	partner := loneFile{!after.exists, sum}
	i, found := r.lone[partner]
	if !found {
		r.lone[loneFile{after.exists, sum}] = len(r.files)
		return false
	}
	delete(r.lone, partner)
	from, to := r.files[i].Path, name
	if before.exists {
		from, to = to, from
	}
	r.files[i] = client.FileChange{Path: to, Status: "renamed", Diff: "rename from " + from + "\nrename to " + to + "\n"}
	return true
}

func (r *report) changes() []client.FileChange {
	slices.SortFunc(r.files, func(a, b client.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return r.files
}
