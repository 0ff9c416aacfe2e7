// Package listing lists and searches sessions without opening them. Sessions
// begun in pi's terminal are entered when they are first seen.
package listing

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/sidetree"
	"github.com/pier/pier/internal/workspace/worktree"
)

const (
	// scanEvery keeps a page that lists often from reading pi's folder each time.
	scanEvery = time.Second
	pageSize  = 1000
)

// Listing is safe for concurrent use.
type Listing struct {
	Store *store.Store
	Root  transcript.Folder
	// Mode returns the mode that a terminal's session gets.
	Mode func() string
	// Files returns local paths of a session's conversations.
	Files func(context.Context, store.Session) ([]string, error)

	// files is held for reading from making a session file until the store
	// knows whose it is. Otherwise a scan would enter it as a terminal's.
	files   sync.RWMutex
	scanned time.Time
	// known is what the store last said. It is asked again only about a file that
	// seems new, since its answer grows with the number of sessions.
	known map[string]bool

	// looking lets one CatchUp run at a time. looked is when the last that finished began.
	looking sync.Mutex
	looked  time.Time
}

// Claim runs a function that makes a session file and stores its owner.
func (d *Listing) Claim(create func() error) error {
	d.files.RLock()
	defer d.files.RUnlock()
	return create()
}

// List returns one page of sessions, newest first.
func (d *Listing) List(ctx context.Context, q client.SessionQuery) (client.SessionPage, error) {
	if q.Cursor == "" {
		if err := d.discover(ctx); err != nil {
			return client.SessionPage{}, err
		}
	}
	query := store.Query{Cwd: q.Cwd, Archived: q.Archived, Limit: q.Limit, Cursor: q.Cursor}
	if q.Cwd != "" {
		query.Beside = worktree.Folders(q.Cwd)
		_, query.Tree = sidetree.Project(q.Cwd)
	}
	if strings.TrimSpace(q.Search) != "" {
		return d.search(ctx, query, q.Search)
	}
	list, next, err := d.Store.Sessions(ctx, query)
	page := client.SessionPage{Sessions: make([]client.Session, len(list)), NextCursor: next}
	for i := range list {
		page.Sessions[i] = list[i].Session
	}
	return page, err
}

// Each visits the sessions of a query, newest first, until visit returns false.
func (d *Listing) Each(ctx context.Context, q store.Query, visit func(store.Session) bool) error {
	for q.Limit = pageSize; ; {
		list, next, err := d.Store.Sessions(ctx, q)
		if err != nil {
			return err
		}
		for _, session := range list {
			if !visit(session) {
				return nil
			}
		}
		if q.Cursor = next; next == "" {
			return nil
		}
	}
}

// discover enters the files in pi's folder that no session has.
func (d *Listing) discover(ctx context.Context) (err error) {
	d.files.Lock()
	defer d.files.Unlock()
	if time.Since(d.scanned) < scanEvery {
		return nil
	}
	if d.known == nil {
		if d.known, err = d.Store.KnownFiles(ctx); err != nil {
			return err
		}
	}
	found, err := transcript.Scan(d.Root, func(file string) bool { return d.known[filepath.Base(file)] })
	if err != nil {
		return err
	}
	if len(found) > 0 {
		// A session stores its file's name before pi writes a message there.
		if d.known, err = d.Store.KnownFiles(ctx); err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(f transcript.Summary) bool { return d.known[filepath.Base(f.File)] })
	}
	sessions := make([]store.Session, len(found))
	for i, f := range found {
		sessions[i] = d.entryFor(f)
	}
	d.scanned = time.Now()
	return d.enter(ctx, sessions)
}

func (d *Listing) entryFor(f transcript.Summary) store.Session {
	return store.Session{Files: []string{f.File}, Session: client.Session{
		SessionID: f.ID, Cwd: f.Cwd, Title: f.Title, Status: client.StatusDone, Mode: d.Mode(),
		SessionFile: f.File, CreatedAt: f.CreatedAt, UpdatedAt: f.UpdatedAt, Terminal: true,
		Stats: client.Stats{Cost: f.Usage.Cost, Tokens: f.Usage.Tokens},
	}}
}

// enter adds sessions, except those whose id is taken: a copied file has the id
// of its original, and another node may have been quicker.
func (d *Listing) enter(ctx context.Context, sessions []store.Session) error {
	if len(sessions) == 0 {
		return nil
	}
	switch err := d.Store.Create(ctx, sessions...); {
	case !errors.Is(err, store.ErrExists):
		return err
	case len(sessions) == 1:
		return nil
	}
	half := len(sessions) / 2
	return errors.Join(d.enter(ctx, sessions[:half]), d.enter(ctx, sessions[half:]))
}
