package approval

import (
	"os"
	"sync"
	"time"

	"github.com/pier/pier/internal/util/fspath"
)

// A file's change is a call's if it is dated within these bounds of the verdict. Some disks round times down.
const (
	madeBefore = time.Second
	madeAfter  = 10 * time.Second
)

// madeFiles knows the files that hold only what the session's calls have put there.
// Forgetting one is safe: replacing it then asks.
type madeFiles struct {
	// written maps the path of each file that a call created to the time of the latest call that wrote it.
	written sync.Map
}

// note precedes a call that is allowed to write the paths.
func (m *madeFiles) note(paths []string, now time.Time) {
	for _, path := range paths {
		if !fspath.Exists(path) || m.has(path) {
			m.written.Store(path, now)
		} else {
			m.written.Delete(path)
		}
	}
}

// catchUp follows a command that began at that time, and may have written its files long after its verdict.
func (m *madeFiles) catchUp(began time.Time) {
	for key, value := range m.written.Range {
		path, _ := key.(string)
		if at, _ := value.(time.Time); at.Before(began.Add(-madeBefore)) {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.ModTime().After(began) {
			m.written.Store(path, info.ModTime())
		}
	}
}

// has is the gate's Env.Made. A file with a later date has been changed by somebody else, and one with an earlier was moved there.
func (m *madeFiles) has(path string) bool {
	stored, _ := m.written.Load(path)
	at, known := stored.(time.Time)
	if !known {
		return false
	}
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().After(at.Add(-madeBefore)) && info.ModTime().Before(at.Add(madeAfter))
}
