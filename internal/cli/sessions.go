package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/internal/util/spell"
)

type lsCommand struct {
	Search   []string `arg:"" optional:"" help:"Words in the title, the project's name or the transcript."`
	Here     bool     `help:"Only the sessions of this folder and its worktrees."`
	Archived bool     `help:"Archived sessions instead."`
	limitFlag
	jsonFlag
	clientFlags
	storeFlags
}

func (*lsCommand) Help() string {
	return `    pier ls --here
    pier ls flaky upload`
}

func (l *lsCommand) Run(ctx context.Context, con *console) error {
	var sessions []client.Session
	err := l.visit(ctx, con, l.clientFlags, func(ctx context.Context, h host) (err error) {
		query := client.SessionQuery{Search: strings.Join(l.Search, " "), Archived: l.Archived}
		if l.Here {
			if query.Cwd, _, err = here(ctx, h.Client, l.Archived); err != nil {
				return err
			}
		}
		sessions, err = listSessions(ctx, h.Client, query, l.Limit)
		return err
	})
	if err != nil {
		return err
	}
	return table(con, l.jsonFlag, sessions, "No sessions. `pier new` starts one.", "ID STATUS QUEUED COST AGE FOLDER TITLE", func(s client.Session) []string {
		return []string{follow.ShortID(s.SessionID), string(s.Status), strconv.Itoa(s.Queued), spell.Dollars(s.Stats.Cost), age(s.UpdatedAt), placeOf(s), s.Title}
	})
}

func age(t time.Time) string { return terminal.Duration(time.Since(t)) }

func placeOf(s client.Session) string {
	if tree := s.Worktree; tree != nil {
		return filepath.Base(tree.Project) + " (" + tree.Branch + ")"
	}
	return lastFolders(s.Cwd)
}

// lastFolders keeps the end of a path, which tells projects apart.
func lastFolders(path string) string {
	if names := strings.Split(path, "/"); len(names) > 3 {
		return "…/" + strings.Join(names[len(names)-2:], "/")
	}
	return path
}

type statusCommand struct {
	jsonFlag
	aloneFlags
}

func (c *statusCommand) Run(ctx context.Context, con *console) error {
	var said string
	s, err := fetch(ctx, con, c.aloneFlags, func(ctx context.Context, t target) (client.Session, error) {
		said = t.lastNote(ctx)
		return t.Session(ctx, t.id)
	})
	if err != nil {
		return err
	}
	return c.show(con, s, func(screen *terminal.Screen) {
		tree := orZero(s.Worktree)
		for _, field := range [][2]string{
			{"id", s.SessionID}, {"title", s.Title}, {"folder", s.Cwd},
			{"project", tree.Project}, {"branch", tree.Branch}, {"base", tree.Base},
			{"status", string(s.Status)}, {"because", whyNotRunning(s)},
			{"error", s.Error}, {"pier said", said},
			{"queued", strconv.Itoa(s.Queued)}, {"mode", s.Mode}, {"sandbox", sandboxInWords(s.Sandbox)},
			{"model", s.Model}, {"thinking", s.Thinking},
			{"cost", spell.Dollars(s.Stats.Cost)}, {"context", fmt.Sprintf("%d of %d tokens", s.Stats.ContextTokens, s.Stats.ContextWindow)},
			{"allowed", strings.Join(s.Grants, ", ")}, {"will ask", strings.Join(s.UnknownTools, ", ")}, {"file", s.SessionFile},
		} {
			if field[1] != "" {
				screen.Printf(terminal.Plain, "%-9s %s", field[0], field[1])
			}
		}
		for _, warning := range s.Warnings {
			screen.Printf(terminal.Yellow, "%-9s %s", "warning", warning)
		}
		if s.SkippedResources {
			con.note("pi skipped this folder's settings and extensions. `pier set trust yes` loads them.")
		}
		if hasTree(s) && s.Status != client.StatusArchived {
			con.note("To merge its work: %s", c.offer(s.SessionID, "merge"))
		} else if tree.Removed {
			con.note("Its worktree is removed.")
		}
	})
}

// lastNote returns what pier has lately told the model, unless a person has written since.
func (t target) lastNote(ctx context.Context) string {
	page, _ := t.Messages(ctx, t.id, client.Page{Limit: 50}) // a status is of most use when the file cannot be read
	for _, m := range slices.Backward(page.Messages) {
		if note := gist.Note(m); note != "" || m.Role == "user" {
			return note
		}
	}
	return ""
}

func whyNotRunning(s client.Session) string {
	if s.Wait != nil {
		return gist.WaitReason(*s.Wait, time.Now())
	}
	return s.PauseReason
}

type stopCommand struct{ sessionFlags }

func (c *stopCommand) Run(ctx context.Context, _ *console) error {
	return c.with(ctx, func(t target) error { return t.Abort(ctx, t.id) })
}

type archiveCommand struct {
	Undo bool `help:"Reopen an archived session."`
	jsonFlag
	aloneFlags
}

func (c *archiveCommand) Run(ctx context.Context, con *console) error {
	if c.Undo && c.Session == "" {
		return usagef("name the session with --session: see `pier ls --archived`")
	}
	var s client.Session
	t, err := c.change(ctx, con, func(ctx context.Context, t visited) (err error) {
		if c.Undo {
			s, err = t.Update(ctx, t.id, client.SessionPatch{Archived: new(false)})
		} else if err = t.Archive(ctx, t.id); err == nil {
			s, err = t.Session(ctx, t.id)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.show(con, s, func(*terminal.Screen) {
		if c.Undo {
			if t.brief && s.Queued > 0 { // such as the setup of a tree that was made again
				con.note("To run its queue: %s", c.offer(s.SessionID, "run"))
			}
			return
		}
		con.note("Archived. `%s` reopens it.", c.offer(s.SessionID, "archive", "--undo"))
		if len(s.Aside) > 0 {
			con.note("It has %s set aside, which can be restored once it is reopened.", spell.Count(len(s.Aside), "task"))
		}
		if tree := s.Worktree; hasTree(s) {
			if i := slices.IndexFunc(s.Warnings, func(w string) bool { return strings.Contains(w, tree.Path) }); i >= 0 {
				con.note("%s", s.Warnings[i]) // it says why
			} else {
				con.note("The worktree %s and its branch %s are kept.", tree.Path, tree.Branch)
			}
		} else if tree != nil {
			con.note("Its worktree and the branch %s are removed, as they held nothing unmerged.", tree.Branch)
		}
	})
}

type forkCommand struct {
	Message string `arg:"" optional:"" help:"The last message to keep, from 'pier messages'. All unless set."`
	jsonFlag
	sessionFlags
}

func (c *forkCommand) Run(ctx context.Context, con *console) error {
	return c.with(ctx, func(t target) error {
		id, err := t.Fork(ctx, t.id, c.Message)
		if err != nil {
			return err
		}
		return c.showCreated(con, id)
	})
}
