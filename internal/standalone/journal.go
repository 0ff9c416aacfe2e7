package standalone

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/util/durable"
)

const (
	journalFolder = "pi" // in the data folder
	journalSuffix = ".jsonl"
	queueSuffix   = ".db"
)

// journal is a session's record of verdicts and changes of mode: a file of JSON
// lines, made by the first of them. With no folder it keeps nothing.
type journal struct {
	dir string
	// id is pi's id of the conversation that the session began with.
	id string

	mu sync.Mutex
}

// entry is one line of a journal.
type entry struct {
	Verdict *verdict        `json:"verdict,omitempty"`
	State   *approval.State `json:"state,omitempty"`
}

// verdict is a client.TraceEntry as it is stored. The conversion between them
// stops compiling when the API's type changes, so the format never does by accident.
type verdict struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Tool    string    `json:"tool"`
	Preview string    `json:"preview"`
	Mode    string    `json:"mode"`
	Kind    string    `json:"kind"`
	Source  string    `json:"source"`
	Pattern string    `json:"pattern,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	RowID   string    `json:"rowId,omitempty"`
}

// findJournal returns the journal of the session that a conversation belongs to.
func findJournal(dir, conversation string) *journal {
	j := &journal{dir: dir, id: conversation}
	if target, err := os.Readlink(j.path(journalSuffix)); err == nil {
		j.id, _ = url.PathUnescape(strings.TrimSuffix(target, journalSuffix)) // extend escaped it
	}
	return j
}

// path names one of the session's files. The id comes from a file that anyone may have written.
func (j *journal) path(suffix string) string {
	if j.dir == "" {
		return ""
	}
	return filepath.Join(j.dir, url.PathEscape(j.id)+suffix)
}

// extend makes another conversation part of the session.
func (j *journal) extend(conversation string) error {
	if j.dir == "" || conversation == j.id {
		return nil
	}
	link := (&journal{dir: j.dir, id: conversation}).path(journalSuffix)
	// An extension may return to a conversation that belongs to this session, or to another.
	if err := os.Symlink(filepath.Base(j.path(journalSuffix)), link); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return durable.SyncDir(j.dir)
}

// each visits the entries of one kind, "state" or "verdict", oldest first.
func (j *journal) each(kind string, visit func(entry)) error {
	f, err := os.Open(j.path(journalSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	start := []byte(`{"` + kind + `":{`)
	for lines := bufio.NewReader(f); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		// A line that a crash cut short was never acknowledged.
		if e := (entry{}); bytes.HasPrefix(line, start) && json.Unmarshal(line, &e) == nil {
			visit(e)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// state returns the last state that was saved, if any.
func (j *journal) state() (state approval.State, err error) {
	err = j.each("state", func(e entry) { state = *e.State })
	return state, err
}

func (j *journal) save(state approval.State) error { return j.add(entry{State: &state}) }
func (j *journal) record(d approval.Decision) error {
	return j.add(entry{Verdict: (*verdict)(&d.Entry)})
}

// add returns once the entry is on disk.
func (j *journal) add(e entry) error {
	line, err := json.Marshal(e)
	if err != nil || j.dir == "" {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := durable.MkdirAll(j.dir); err != nil {
		return err
	}
	f, err := os.OpenFile(j.path(journalSuffix), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	last := []byte{'\n'}
	switch {
	case err == nil && size == 0:
		err = durable.SyncDir(j.dir)
	case err == nil:
		_, err = f.ReadAt(last, size-1)
	}
	if err != nil {
		return err
	}
	if last[0] != '\n' { // a cut line must not swallow this one
		line = append([]byte{'\n'}, line...)
	}
	_, err = f.Write(append(line, '\n'))
	return errors.Join(err, f.Sync())
}
