package transcript_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/pier/pier/internal/pi/transcript"
)

func TestACopyThatIsRepeatedLeavesOneFileWithOneNote(t *testing.T) {
	root, at := transcript.Folder{Dir: t.TempDir(), Flat: true}, time.Now()
	var ends []transcript.Bookmark
	for range 2 {
		file, err := transcript.Copy(root, "/project", "", "", "key", at)
		if err == nil {
			err = transcript.Tell(file, "key", "a note")
		}
		if err != nil {
			t.Fatal(err)
		}
		ends = append(ends, transcript.End(file))
	}
	if files, _ := filepath.Glob(root.Dir + "/*"); len(files) != 1 || ends[0].Last == "" || ends[0].Offset != ends[1].Offset {
		t.Errorf("there are %q, which ended at %+v", files, ends)
	}
}
