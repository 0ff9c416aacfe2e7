package checkpoint

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// What one checkpoint adds at most.
const (
	maxFile     = 32 << 20
	maxBytes    = 256 << 20
	maxNewFiles = 10_000
	// crowd is how many new files make a folder worth leaving out.
	crowd = 100
)

// admit chooses the paths to record. Files that git tracks come first, and then the small ones.
func (f *Folder) admit(changed, added []string) (admitted, leftOut []string) {
	if own, err := filepath.Rel(f.Top, f.dataDir); err == nil && filepath.IsLocal(own) {
		added = slices.DeleteFunc(added, func(name string) bool { return Within(own, name) })
	}
	if len(added) > maxNewFiles {
		leftOut = crowded(added)
		if added = slices.DeleteFunc(added, func(name string) bool { return covers(leftOut, name) }); len(added) > maxNewFiles {
			added, leftOut = nil, []string{"./"}
		}
	}
	room := int64(maxBytes)
	for _, names := range [][]string{changed, added} {
		sizes := make(map[string]int64, len(names))
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(f.Top, name)); err == nil && info.Mode().IsRegular() {
				sizes[name] = info.Size()
			}
		}
		for _, name := range slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) }) {
			if size := sizes[name]; size > min(maxFile, room) {
				leftOut = append(leftOut, name)
			} else {
				admitted, room = append(admitted, name), room-size
			}
		}
	}
	slices.Sort(admitted) // the order in which git adds them fastest
	return admitted, leftOut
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
	for _, dir := range slices.Sorted(maps.Keys(counts)) {
		if counts[dir] > crowd && !onlyAbove[dir] && !covers(folders, dir) {
			folders = append(folders, dir+"/")
		}
	}
	return folders
}

// covers reports whether a path is among those that were left out, or lies in such a folder.
func covers(leftOut []string, name string) bool {
	return slices.ContainsFunc(leftOut, func(out string) bool {
		return out == name || out == "./" || strings.HasSuffix(out, "/") && strings.HasPrefix(name, out)
	})
}
