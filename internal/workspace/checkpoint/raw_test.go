package checkpoint

import (
	"slices"
	"strings"
	"testing"
)

func FuzzReadRaw(f *testing.F) {
	f.Add(":a\n", "b\tc", "1\t0\t:a\n\x00")
	f.Add("a", "", ":100644 100644 1 2 R100\x00cut\x00")
	f.Fuzz(func(t *testing.T, path, from, rest string) {
		_ = new(Folder).parseChanges(rest) // which must not panic
		if strings.Contains(path+from, "\x00") {
			return
		}
		want := []Difference{{Path: path, New: Version{"100644", "1"}}, {Path: path, Old: Version{"100644", "1"}, New: Version{"100755", "2"}, from: from}}
		more, unread := ReadRaw(rest)
		got, left := ReadRaw(":000000 100644 0 1 A\x00" + path + "\x00:100644 100755 1 2 R90\x00" + from + "\x00" + path + "\x00" + rest)
		if !slices.Equal(got, append(want, more...)) || left != unread || !strings.HasSuffix(rest, left) {
			t.Fatalf("got %q, and then %q", got, left)
		}
	})
}

func FuzzReadPatch(f *testing.F) {
	f.Add("@@ -1 +1 @@\n-diff --git a b\n+index 1\n\\ No newline at end of file")
	f.Fuzz(func(t *testing.T, hunk string) {
		hunk = "+" + strings.ReplaceAll(hunk[:min(len(hunk), maxFileDiff/4)], "\n", "\n+") + "\n"
		parts := []*change{{shown: true}, {}, {shown: true}}
		unread := readPatch(strings.NewReader(strings.Repeat("diff --git a/x b/x\nindex 1..2\n"+hunk, len(parts))), parts)
		if len(unread) > 0 || parts[0].Diff != hunk || parts[1].Diff != "" || parts[2].Diff != hunk {
			t.Fatalf("got %q, %q and %q", parts[0].Diff, parts[1].Diff, parts[2].Diff)
		}
	})
}
