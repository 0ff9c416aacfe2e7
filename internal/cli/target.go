package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/follow"
	"github.com/pier/pier/internal/terminal"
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
	err = use(target{c, id})
	if hasCode(err, client.CodeSessionStopped) {
		return fmt.Errorf("the session is archived: reopen it with `pier archive --undo -s %s`", follow.ShortID(id))
	}
	return err
}

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Code == code
}

// findSession looks among archived sessions only if no other matches.
func findSession(ctx context.Context, c *client.Client, name string) (string, error) {
	if name == "" {
		return latestSession(ctx, c)
	}
	if s, err := c.Session(ctx, name); !hasCode(err, client.CodeSessionNotFound) && !hasCode(err, client.CodeNotFound) {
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

func latestSession(ctx context.Context, c *client.Client) (string, error) {
	cwd, err := folder("")
	if err != nil {
		return "", err
	}
	page, err := c.Sessions(ctx, client.SessionQuery{Cwd: cwd, Limit: 1})
	if err != nil {
		return "", err
	}
	if len(page.Sessions) == 0 {
		return "", fmt.Errorf("%s has no session: start one with `pier new`, or name one from `pier ls` with --session", cwd)
	}
	return page.Sessions[0].SessionID, nil
}

// folder returns a path as sessions store it. One that this machine lacks may be
// the server's, which then judges it.
func folder(path string) (string, error) {
	path, err := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path), err
}

// pages collects a list that comes in pages. A limit of zero takes all of it.
func pages[T any](limit int, read func(client.Page) (items []T, next string, err error)) ([]T, error) {
	const largest = 1000
	if limit < 0 {
		return nil, usagef("--limit must be a number of entries, or 0 for all")
	}
	all := []T{}
	for page := (client.Page{Limit: largest}); ; {
		if limit > 0 {
			page.Limit = min(largest, limit-len(all))
		}
		items, next, err := read(page)
		if all = append(all, items...); err != nil || next == "" || (limit > 0 && len(all) >= limit) {
			return all, err
		}
		page.Before = next
	}
}

func listSessions(ctx context.Context, c *client.Client, q client.SessionQuery, limit int) ([]client.Session, error) {
	return pages(limit, func(p client.Page) ([]client.Session, string, error) {
		q.Cursor, q.Limit = p.Before, p.Limit
		page, err := c.Sessions(ctx, q)
		return page.Sessions, page.NextCursor, err
	})
}

type jsonFlag struct {
	JSON bool `help:"Print JSON, for scripts."`
}

// show prints a value as JSON, or else lets plain describe it.
func (f jsonFlag) show(con *console, value any, plain func(*terminal.Screen)) error {
	screen := terminal.NewScreen(con.out)
	if f.JSON {
		return screen.JSON(value)
	}
	plain(screen)
	return nil
}

type limitFlag struct {
	Limit int `short:"n" default:"50" help:"Show the latest so many. 0 shows all."`
}

// table prints one line for each item, or else a note that there is none.
func table[T any](con *console, f jsonFlag, items []T, none, header string, cells func(T) []string) error {
	return f.show(con, items, func(screen *terminal.Screen) {
		if len(items) == 0 {
			con.note("%s", none)
			return
		}
		rows := make([][]string, len(items))
		for i, item := range items {
			rows[i] = cells(item)
		}
		screen.Table(strings.Fields(header), rows)
	})
}

// note tells the person something that a script would not want in its output.
func (con *console) note(format string, args ...any) {
	terminal.NewScreen(con.err).Printf(terminal.Plain, format, args...)
}

// read returns a file, or standard input for "-", unless it passes the limit.
func (con *console) read(path string, limit int64) ([]byte, error) {
	in := con.in
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	} else if terminal.Attended(con.err) {
		// Standard input is spent after this, but the person can still answer.
		if keyboard, err := os.Open("/dev/tty"); err == nil {
			con.in = keyboard
		}
	}
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", in.Name(), limit>>20)
	}
	return data, err
}
