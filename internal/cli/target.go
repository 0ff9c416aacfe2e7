package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
)

// sessionFlags belong to the commands that act on one session.
type sessionFlags struct {
	Session string `short:"s" placeholder:"SESSION" help:"The session, by the start of its id or title. This folder's latest unless set."`
	clientFlags
}

// target is a session on a server.
type target struct {
	*client.Client
	id string
}

// with calls use with the session that the flags name.
func (f sessionFlags) with(ctx context.Context, use func(target) error) error {
	c, err := f.connect()
	if err != nil {
		return err
	}
	id, err := findSession(ctx, c, f.Session)
	if err != nil {
		return err
	}
	return f.explain(id, use(target{c, id}))
}

func (f sessionFlags) explain(id string, err error) error {
	if client.HasCode(err, client.CodeSessionStopped) {
		return fmt.Errorf("the session is archived: reopen it with `%s`", f.offer(id, "archive", "--undo"))
	}
	return err
}

// findSession looks among archived sessions only if no other matches.
func findSession(ctx context.Context, c *client.Client, name string) (string, error) {
	if name == "" {
		return latestSession(ctx, c)
	}
	if s, err := c.Session(ctx, name); !client.HasCode(err, client.CodeSessionNotFound, client.CodeNotFound) {
		return s.SessionID, err
	}
	for _, archived := range []bool{false, true} {
		all, err := listSessions(ctx, c, client.SessionQuery{Archived: archived}, 0)
		if err != nil {
			return "", err
		}
		switch matches := matchSessions(all, name); len(matches) {
		case 0:
		case 1:
			return matches[0].SessionID, nil
		default:
			var lines strings.Builder
			for _, s := range matches[:min(len(matches), 10)] {
				fmt.Fprintf(&lines, "\n  %s  %s", s.SessionID, terminal.Line(s.Title, 60))
			}
			return "", usagef("%d sessions match %q: name one by its id%s", len(matches), name, &lines)
		}
	}
	return "", fmt.Errorf("no session's id or title starts with %q: see `pier ls`", name)
}

// matchSessions prefers a whole title to the start of one.
func matchSessions(all []client.Session, name string) []client.Session {
	var whole, partial []client.Session
	for _, s := range all {
		if strings.EqualFold(s.Title, name) {
			whole = append(whole, s)
		} else if startsWith(s.SessionID, name) || startsWith(s.Title, name) {
			partial = append(partial, s)
		}
	}
	if whole != nil {
		return whole
	}
	return partial
}

func startsWith(text, start string) bool {
	return strings.HasPrefix(strings.ToLower(text), strings.ToLower(start))
}

// folder returns a path as sessions store it. One that this machine lacks may be
// the server's, which then judges it.
func folder(path string) (string, error) {
	path, err := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path), err
}

func listSessions(ctx context.Context, c *client.Client, q client.SessionQuery, limit int) ([]client.Session, error) {
	return pages(limit, func(p client.Page) ([]client.Session, string, error) {
		q.Cursor, q.Limit = p.Before, p.Limit
		page, err := c.Sessions(ctx, q)
		return page.Sessions, page.NextCursor, err
	})
}
