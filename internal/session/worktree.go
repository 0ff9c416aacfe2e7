package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/fspath"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/worktree"
	"github.com/pier/pier/queue"
)

// This file follows a session's own worktree from its making to its removal.

// treeLimit bounds a job of git's on a worktree.
const treeLimit = 10 * time.Minute

// setupRequest is the id of the request that queues a new tree's setup.
const setupRequest = "worktree-setup"

// treeState is what an open session knows of its worktree beside its record.
type treeState struct {
	// changing is held while the tree is named, made again or removed.
	changing sync.Mutex
	// setupWaits keeps a message from passing the row that sets the tree up.
	setupWaits atomic.Bool
}

func treeName(id string) string { return id[:8] }

func (m *Manager) treeOf(id string, w client.Worktree) *worktree.Tree {
	variables := m.environs.inForce(id)
	return &worktree.Tree{
		Worktree: w, DataDir: m.DataDir, Environ: variables,
		Vouch: func(folder string) func() { return confine.Vouch(folder, environ.Get(variables, "HOME")) },
	}
}

// worktree returns nil for a session without one.
func (s *Session) worktree() (t *worktree.Tree, title string) {
	s.mu.Lock()
	w, title := s.record.Worktree, s.record.Title
	s.mu.Unlock()
	if w == nil {
		return nil, title
	}
	return s.manager.treeOf(s.id, *w), title
}

// moveIn gives a record the tree that has just been made.
func (m *Manager) moveIn(r *record.Record, t *worktree.Tree, cwd string, notes []string) {
	r.Cwd, r.Worktree, r.TreeNotes, r.Warnings, r.Setup = cwd, new(t.Worktree), notes, notes, ""
	if settings, err := m.Config.For(cwd); err == nil { // otherwise nothing runs there
		r.Setup = settings.Setup()
	}
}

// addWithTree stores a new session in a worktree of its folder.
func (m *Manager) addWithTree(ctx context.Context, r record.Record, base string) (client.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, treeLimit)
	defer cancel()
	t := m.treeOf(r.SessionID, client.Worktree{Project: r.Cwd, Base: base})
	cwd, notes, err := t.Create(ctx, treeName(r.SessionID), r.Title)
	if errors.Is(err, worktree.ErrBase) {
		return client.Session{}, invalid("base", "%v", err)
	} else if err != nil {
		return client.Session{}, invalid("worktree", "%v", err)
	}
	m.moveIn(&r, t, cwd, notes)
	created, err := m.add(context.WithoutCancel(ctx), r)
	if err != nil {
		m.discardUnowned(ctx, r.SessionID, t)
		return created, err
	}
	return created, m.beginSetup(ctx, created)
}

// discardUnowned takes a new tree away, unless a write that seemed to fail has stored its session.
func (m *Manager) discardUnowned(ctx context.Context, id string, t *worktree.Tree) {
	if _, err := m.Store.Session(context.WithoutCancel(ctx), id); err != nil {
		t.Discard(ctx)
	}
}

// beginSetup queues the row of a new session's worktree.setup, once however often it is called.
func (m *Manager) beginSetup(ctx context.Context, created client.Session) error {
	if created.Worktree == nil || created.Status != client.StatusIdle {
		return nil
	}
	stored, err := m.stored(ctx, created.SessionID)
	if r, _ := record.Decode(stored); err != nil || r.Setup == "" {
		return err
	}
	s, release, err := m.Open(ctx, created.SessionID)
	if err != nil {
		return err
	}
	defer release()
	return s.queueSetup(ctx, setupRequest)
}

func (s *Session) pendingSetup() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Setup
}

func (s *Session) queueSetup(ctx context.Context, requestID string) error {
	line := s.pendingSetup()
	if line == "" {
		return nil
	}
	s.tree.setupWaits.Store(true)
	_, _, err := s.queue.Submit(ctx, requestID, queue.Submission{Lane: queue.Steer, Place: queue.First, Text: "/pier:verify " + line})
	return err
}

// setUp runs worktree.setup. It takes no checkpoint, as what it makes is no task's work.
func (s *Session) setUp(ctx context.Context, c sandbox.Command) (int, error) {
	shown := &progress{session: s}
	shown.show("")
	c.Output = io.MultiWriter(c.Output, shown)
	status, err := s.approver.Confined(ctx, c)
	s.tree.setupWaits.Store(false)
	s.update(func() {
		s.inLine, shown.over = nil, true
		if status == 0 && err == nil {
			s.record.Setup = ""
		}
	})
	return status, err
}

// progress shows the latest line of output as what a session waits for.
type progress struct {
	session *Session
	tail    string
	over    bool // belongs to Session.mu
}

func (p *progress) Write(output []byte) (int, error) {
	p.tail = clip.LastBytes(p.tail+string(output), 1024)
	text := strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(p.tail, ""), "\x00", ""))
	p.show(clip.Line(text[strings.LastIndexAny(text, "\r\n")+1:], 200))
	return len(output), nil
}

func (p *progress) show(line string) {
	ending := "."
	if line != "" {
		ending = ": " + line
	}
	wait := &client.Wait{For: client.ForRow, Reason: "Setting up the worktree" + ending}
	p.session.update(func() {
		if !p.over {
			p.session.inLine = wait
		}
	})
}

// nameBranch gives a branch that was made before the session had a title its name.
func (s *Session) nameBranch() {
	if t, title := s.worktree(); t == nil || !t.Unnamed(title) || !s.tree.changing.TryLock() {
		return
	}
	defer s.tree.changing.Unlock()
	ctx, cancel := context.WithTimeout(s.life, s.patience())
	defer cancel()
	t, title := s.worktree()
	if t == nil {
		return
	}
	if err := t.Name(ctx, title); err != nil {
		s.log.Warn("the worktree's branch keeps its first name", "err", err)
		return
	}
	s.update(func() { s.record.Worktree = new(t.Worktree) })
}

// mendTree makes the session's worktree again if it is gone.
func (s *Session) mendTree(ctx context.Context) error {
	if t, _ := s.worktree(); t == nil {
		return nil
	}
	s.tree.changing.Lock()
	defer s.tree.changing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, treeLimit)
	defer cancel()
	t, title := s.worktree()
	if t == nil || t.Ready(ctx) {
		return nil
	}
	notes, err := t.Remake(ctx, title, s.cwd())
	if err != nil {
		return refused("the session's worktree is gone, and cannot be made again: %v", err)
	}
	s.update(func() { s.manager.moveIn(&s.record, t, s.record.Cwd, notes) })
	s.renew()
	if err := s.save(ctx, store.Write{}); err != nil {
		return err
	}
	if err := s.queueSetup(ctx, rand.Text()); err != nil {
		return err
	}
	if v := s.loop.View(); s.pendingSetup() != "" && v.Queue.Rows == 1 && !v.Unfinished { // archiving has paused it, and nothing else would run
		s.queue.Unpark()
	}
	return nil
}

// readyTree is mendTree before work. A repeat of a request may also come to an archived session.
func (s *Session) readyTree(ctx context.Context) error {
	if s.archived.Load() {
		return nil
	}
	return s.mendTree(ctx)
}

// patchTree gives a session that is being restored a tree to work in.
func (s *Session) patchTree(ctx context.Context, patch client.SessionPatch) error {
	if patch.Archived == nil || *patch.Archived || !s.archived.Load() {
		return nil
	}
	s.update(func() { s.record.TreeNotes = nil })
	return s.mendTree(ctx)
}

// clearTree removes an archived session's worktree, or says why it stays.
func (s *Session) clearTree() {
	s.tree.changing.Lock()
	defer s.tree.changing.Unlock()
	t, _ := s.worktree()
	if t == nil || t.Removed {
		return
	}
	ctx, cancel := context.WithTimeout(s.life, treeLimit)
	defer cancel()
	s.review.Rest()
	var kept error
	err := s.manager.listing.Each(ctx, store.Query{}, func(other store.Session) bool {
		if dir, _ := filepath.EvalSymlinks(other.Cwd); other.SessionID != s.id && fspath.Within(t.Path, dir) {
			kept = fmt.Errorf("the session %s works in it", other.SessionID)
		}
		return kept == nil
	})
	if kept = cmp.Or(err, kept); kept == nil {
		kept = t.Remove(ctx)
	}
	s.update(func() {
		s.record.Worktree, s.record.TreeNotes = new(t.Worktree), nil
		if kept != nil {
			s.record.TreeNotes = []string{fmt.Sprintf("The worktree %s and its branch %s are kept: %v.", t.Path, t.Branch, kept)}
		}
	})
}

// trusts reports whether pi may load the folder's resources: a worktree has the trust of its project. The caller holds mu.
func (s *Session) trusts() bool {
	w := s.record.Worktree
	return s.record.Trusted || w != nil && transcript.Trusts(s.environ(), w.Project)
}

// treeDiff returns all that a worktree has beyond its base.
func (m *Manager) treeDiff(ctx context.Context, stored store.Session) (diff client.FolderDiff, err error) {
	t := m.treeOf(stored.SessionID, *stored.Worktree)
	if !t.Present() {
		remark := "The worktree is gone. It is made again when the session goes on."
		if t.Removed {
			remark = "The worktree was removed, as it held nothing unmerged."
		}
		return client.FolderDiff{Git: true, Branch: t.Branch, Base: t.Base, Files: []client.FileChange{}, Remarks: []string{remark}}, nil
	}
	from, err := t.Departure(ctx)
	if err == nil {
		diff, err = checkpoint.Diff(ctx, m.placeOf(stored.SessionID, stored.Cwd), from)
	}
	diff.Base = t.Base
	return diff, err
}
