package confine

import (
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/durable"
	"github.com/pier/pier/internal/util/family"
	"github.com/pier/pier/internal/util/fspath"
)

// This file lets the next pier put back what this one could not. Each pier has a folder in records, which it keeps
// locked, with a file for each watch. While a call or a job may write, that file's name ends in exposed.

const (
	records = "watched"
	exposed = ".exposed"
	// beatEvery is how often an exposed record is touched, so that its time tells when pier died.
	beatEvery = 5 * time.Second
	// afterlife is how long after the last beat a command may still have run.
	afterlife = 3 * beatEvery
)

type record struct {
	Base, Folder, Top, Data, SearchPath, Tips string
	IsGit                                     bool
	Scope                                     Scope
	Kept                                      map[string]recorded
}

type recorded struct {
	Mode    fs.FileMode
	Content string
	Unread  int64
}

// stored is what is on the disk of a watch.
type stored struct {
	path string
	kept snapshot
	// beat is nil unless the record is exposed.
	beat *time.Timer
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:10])
}

var (
	// recovering also keeps a call from starting before a recovery is over.
	recovering sync.Mutex
	ownLocks   = map[string]*flock.Flock{}
)

func ownName() string { return fmt.Sprint(uint32(sandbox.Owner)) }

// ownRecords locks the folder before it has the name by which others would take it for a dead pier's.
func ownRecords(data string) (dir string, err error) {
	recovering.Lock()
	defer recovering.Unlock()
	dir = filepath.Join(data, records, ownName())
	if ownLocks[dir] != nil && fspath.Exists(dir) {
		return dir, nil
	}
	lock := flock.New(dir + ".new/lock")
	if err = durable.MkdirAll(dir + ".new"); err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return "", err
	}
	ownLocks[dir] = lock
	return dir, os.Rename(dir+".new", dir)
}

// store brings the record up to date. Unless what is kept has changed, it costs a rename at most.
func (w *watch) store(l *layout) (err error) {
	s := &w.stored
	if w.calls == 0 && len(w.jobs) == 0 {
		if s.beat != nil {
			s.beat.Stop()
			s.beat, err = nil, os.Rename(s.path+exposed, s.path)
		}
		return err
	}
	if s.beat == nil && s.path != "" && maps.Equal(s.kept, w.kept) && os.Rename(s.path, s.path+exposed) == nil {
		w.pulse()
	}
	if s.beat != nil && maps.Equal(s.kept, w.kept) {
		return nil
	}
	data, err := l.private()
	if err != nil {
		return err
	}
	dir, err := ownRecords(data)
	if err != nil {
		return err
	}
	r := record{w.base, l.site.folder, l.site.top, l.site.data, l.variable("PATH"), "", w.isGit, l.scope, map[string]recorded{}}
	if w.history != nil {
		r.Tips = w.history.tips
	}
	for name, e := range w.kept {
		r.Kept[name] = recorded{e.mode, e.content, e.unread}
	}
	path := filepath.Join(dir, digest(w.base, w.isGit))
	if err := durable.WriteFile(path+exposed, 0o600, func(to io.Writer) error { return gob.NewEncoder(to).Encode(r) }); err != nil {
		return err
	}
	s.path, s.kept = path, maps.Clone(w.kept)
	w.pulse()
	return nil
}

func (w *watch) pulse() {
	s := &w.stored
	_ = os.Chtimes(s.path+exposed, time.Time{}, time.Now()) // the next beat tries again
	if s.beat != nil {
		s.beat.Stop()
	}
	s.beat = time.AfterFunc(beatEvery, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if s.beat != nil {
			w.pulse()
		}
	})
}

// Recover puts back, in every folder, what the commands of a pier that was killed have left. Notices tells of it.
func Recover(dataDir string) {
	if dataDir == "" {
		return
	}
	recovering.Lock()
	defer recovering.Unlock()
	for _, name := range names(filepath.Join(dataDir, records)) {
		owner, err := strconv.ParseUint(name, 10, 32)
		if err != nil || name == ownName() {
			continue
		}
		dir := filepath.Join(dataDir, records, name)
		lock := flock.New(dir + "/lock")
		if dead, _ := lock.TryLock(); dead { // it fails if another pier has just cleared up
			recoverFrom(dir, family.Owner(owner))
			_ = lock.Close()
		}
	}
}

func recoverFrom(dir string, owner family.Owner) {
	survivors := false
	for _, name := range names(dir) {
		if !strings.HasSuffix(name, exposed) {
			continue
		}
		_ = family.End(func(m family.Mark) bool { // if one cannot be ended, there is still the rest to put back
			survivors = survivors || owner.Owns(m)
			return owner.Owns(m)
		}, 0)
		if r, beat, err := readRecord(filepath.Join(dir, name)); err == nil {
			if survivors {
				beat = time.Now()
			}
			r.putBack(beat.Add(afterlife))
		}
	}
	_ = os.RemoveAll(dir) // or the next call tries again
}

func readRecord(path string) (r record, beat time.Time, err error) {
	f, err := os.Open(path)
	if err != nil {
		return r, beat, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return r, beat, err
	}
	err = gob.NewDecoder(f).Decode(&r)
	return r, info.ModTime(), err
}

// putBack spares what was written after quiet, when no command ran any more. It goes by ctime, which no command can set.
// git's files are not spared, as git rewrites its settings with all that was planted in them.
func (r record) putBack(quiet time.Time) {
	if !fspath.Exists(r.Base) {
		return
	}
	w := &watch{watchKey: watchKey{r.Base, r.IsGit}, kept: snapshot{}, history: &history{r.Tips, map[version]bool{}}, since: time.Now()}
	for name, e := range r.Kept {
		w.kept[name] = entry{e.Mode, e.Content, true, e.Unread}
	}
	for name, e := range w.look() {
		var info unix.Stat_t
		if !r.IsGit && name != ".git" && unix.Lstat(filepath.Join(r.Base, name), &info) == nil && time.Unix(info.Ctim.Unix()).After(quiet) {
			w.kept[name] = e
		}
	}
	at := site{folder: r.Folder, repository: repository{r.Top, r.Data}}
	u := undoer{layout: newLayout(r.Scope, []string{"PATH=" + r.SearchPath}, at), warn: func(string) {}}
	u.undo(w)
	u.tell(io.Discard)
}
