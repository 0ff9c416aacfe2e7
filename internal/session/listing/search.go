package listing

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/store"
)

const searchLimit = 50

func (d *Listing) search(ctx context.Context, q store.Query, words string) (client.SessionPage, error) {
	page, limit := client.SessionPage{Sessions: []client.Session{}}, q.Limit
	if limit == 0 {
		limit = searchLimit
	}
	query := transcript.NewQuery(words)
	for q.Limit = pageSize; ; {
		list, next, err := d.Store.Sessions(ctx, q)
		if err != nil {
			return page, err
		}
		for _, session := range d.firstMatches(ctx, list, query, limit-len(page.Sessions)) {
			if page.Sessions = append(page.Sessions, session.Session); len(page.Sessions) == limit {
				page.NextCursor = store.CursorAfter(session)
				return page, ctx.Err()
			}
		}
		if q.Cursor = next; next == "" {
			return page, ctx.Err()
		}
	}
}

// firstMatches reads sessions on every core, and takes no more once enough have
// matched. They are taken in order, so none before the last match is missed.
func (d *Listing) firstMatches(ctx context.Context, list []store.Session, query transcript.Query, enough int) (matches []store.Session) {
	matched, snippets := make([]bool, len(list)), make([]string, len(list))
	var taken, found atomic.Int64
	var readers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			for int(found.Load()) < enough && ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(list) {
					return
				}
				if snippets[i], matched[i] = d.match(ctx, list[i], query); matched[i] {
					found.Add(1)
				}
			}
		})
	}
	readers.Wait()
	for i, session := range list {
		if matched[i] {
			session.Snippet = snippets[i]
			matches = append(matches, session)
		}
	}
	return matches
}

// match wants each word in the title, the project's name or the transcript.
func (d *Listing) match(ctx context.Context, session store.Session, query transcript.Query) (snippet string, ok bool) {
	project := session.Cwd
	if session.Worktree != nil {
		project = session.Worktree.Project
	}
	if query = query.NotIn(session.Title + " " + filepath.Base(project)); len(query) == 0 {
		return "", true
	}
	files, _ := d.Files(ctx, session) // one unreadable session must not hide the rest
	for _, file := range slices.Backward(files) {
		if snippet, ok := query.Search(ctx, file); ok {
			return snippet, true
		}
	}
	return "", false
}
