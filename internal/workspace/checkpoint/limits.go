package checkpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/util/fspath"
)

// What one checkpoint adds at most.
const (
	// MaxFile is the size of the largest file.
	MaxFile     = 32 << 20
	maxBytes    = 256 << 20
	maxNewFiles = 10_000
	// crowd is how many new files make a folder worth leaving out.
	crowd = 100
)

// admit chooses the paths to record. Files that git tracks come first, and then the small ones.
// gone has the paths that git would refuse to look at: a pipe has taken the file's place, say, or a link that of its folder.
func (f *Folder) admit(changed, added []string) (admitted, gone, leftOut []string) {
	if own, err := filepath.Rel(f.Top, f.dataDir); err == nil && filepath.IsLocal(own) {
		added = slices.DeleteFunc(added, func(name string) bool { return fspath.Within(own, name) })
	}
	if len(added) > maxNewFiles {
		leftOut = crowded(added)
		if added = slices.DeleteFunc(added, setOf(leftOut).covers); len(added) > maxNewFiles {
			added, leftOut = nil, []string{"./"}
		}
	}
	room, linked := int64(maxBytes), map[string]bool{}
	for _, names := range [][]string{changed, added} {
		sizes := make(map[string]int64, len(names))
		for _, name := range names {
			dir, file := path.Dir(name), filepath.Join(f.Top, name)
			if _, known := linked[dir]; !known {
				linked[dir] = f.behindLink(name)
			}
			switch info, err := os.Lstat(file); {
			case linked[dir], err == nil && info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
				gone = append(gone, name)
			case unreadable(file):
				leftOut = append(leftOut, name)
			case err == nil && info.Mode().IsRegular():
				sizes[name] = info.Size()
			default:
				admitted = append(admitted, name)
			}
		}
		for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(cmp.Compare(sizes[a], sizes[b]), cmp.Compare(a, b)) }) {
			if size := sizes[name]; size > min(MaxFile, room) {
				leftOut = append(leftOut, name)
			} else {
				admitted, room = append(admitted, name), room-size
			}
		}
	}
	slices.Sort(admitted) // the order in which git adds them fastest
	return admitted, gone, leftOut
}

func unreadable(file string) bool {
	if !errors.Is(unix.Access(file, unix.R_OK), fs.ErrPermission) {
		return false
	}
	info, err := os.Lstat(file)
	return err != nil || info.Mode().IsRegular()
}

// crowded returns the folders that hold the crowd among the files, such as node_modules/ or src/generated/.
func crowded(files []string) (folders []string) {
	counts := map[string]int{}
	for _, name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			counts[dir]++
		}
	}
	onlyAbove := map[string]bool{} // nearly all that they hold is in one subfolder
	for dir, n := range counts {
		if parent := path.Dir(dir); n > crowd && n*10 > counts[parent]*9 {
			onlyAbove[parent] = true
		}
	}
	chosen := pathSet{}
	for _, dir := range slices.Sorted(maps.Keys(counts)) {
		if counts[dir] > crowd && !onlyAbove[dir] && !chosen.covers(dir) {
			folders, chosen[asStored(dir)+"/"] = append(folders, dir+"/"), true
		}
	}
	return folders
}

// asStored is a path after it has been through JSON, which replaces each byte that is not UTF-8.
func asStored(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return string([]rune(path))
}

// pathSet holds what was left out. It knows a path whether or not the list has been stored since.
type pathSet map[string]bool

func setOf(paths []string) pathSet {
	set := pathSet{}
	for _, path := range paths {
		set[asStored(path)] = true
	}
	return set
}

func (s pathSet) has(name string) bool { return s[asStored(name)] }

// covers reports whether a path is in the set, or lies in one of its folders.
func (s pathSet) covers(name string) bool {
	name = asStored(name)
	for i := range len(name) {
		if name[i] == '/' && s[name[:i+1]] {
			return true
		}
	}
	return s[name] || s["./"]
}
