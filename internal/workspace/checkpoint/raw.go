package checkpoint

import (
	"cmp"
	"strings"
)

// This file reads the raw format of git's diffs, and writes the entries of its index.

// Version is a file in a tree. The zero value is none.
type Version struct{ Mode, ID string }

// Regular reports whether it is a file with content, and no link or submodule.
func (v Version) Regular() bool { return strings.HasPrefix(v.Mode, "100") }

// Gitlink is the mode of a submodule.
const Gitlink = "160000"

// Difference is a path at which two trees differ.
type Difference struct {
	Path     string
	Old, New Version
	// from is the path of Old, if git was asked to find renames and this is one.
	from string
}

// ReadRaw reads the output of --raw -z: for each file ":mode mode id id status" and a path, or two paths for a rename.
// rest begins at the first thing that is no such record, or no whole one.
func ReadRaw(out string) (all []Difference, rest string) {
	for strings.HasPrefix(out, ":") {
		head, rest, _ := strings.Cut(out[1:], "\x00")
		fields := strings.Fields(head)
		if len(fields) != 5 {
			break
		}
		d := Difference{Old: versionOf(fields[0], fields[2]), New: versionOf(fields[1], fields[3])}
		if fields[4][0] == 'R' {
			d.from, rest, _ = strings.Cut(rest, "\x00")
		}
		var whole bool
		if d.Path, rest, whole = strings.Cut(rest, "\x00"); !whole {
			break
		}
		all, out = append(all, d), rest
	}
	return all, out
}

func versionOf(mode, id string) Version {
	if mode == "000000" {
		return Version{}
	}
	return Version{mode, id}
}

// Entry is the record that has `update-index --index-info` give the path its new version.
func (d Difference) Entry() string {
	return cmp.Or(d.New.Mode, "0") + " " + cmp.Or(d.New.ID, d.Old.ID) + "\t" + d.Path
}
