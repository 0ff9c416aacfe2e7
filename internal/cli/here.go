package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pier/pier/client"
)

// here returns the folder that "this folder" means, and its latest session if it has one.
func here(ctx context.Context, c *client.Client, archived bool) (dir, id string, err error) {
	cwd, err := folder("")
	if err != nil {
		return "", "", err
	}
	for _, dir = range upwards(cwd) {
		page, err := c.Sessions(ctx, client.SessionQuery{Cwd: dir, Archived: archived, Limit: 1})
		if err != nil {
			return "", "", err
		} else if len(page.Sessions) > 0 {
			return dir, page.Sessions[0].SessionID, nil
		}
	}
	// A session that began in a subfolder works in the same subfolder of its worktree.
	all, err := listSessions(ctx, c, client.SessionQuery{Archived: archived}, 0)
	for _, s := range all {
		if s.Worktree != nil && strings.HasPrefix(cwd+"/", s.Worktree.Path+"/") {
			return s.Cwd, s.SessionID, nil
		}
	}
	return cwd, "", err
}

// upwards lists a folder and those above it, as far as the top of its repository. It stops
// below the home folder and the root, whose sessions are about something else.
func upwards(dir string) []string {
	home, _ := folder(os.Getenv("HOME"))
	for dirs := []string{dir}; ; dirs = append(dirs, dir) {
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		if err == nil || dir == home {
			return dirs
		}
		if dir = filepath.Dir(dir); dir == home || dir == "/" {
			return dirs
		}
	}
}

func latestSession(ctx context.Context, c *client.Client) (string, error) {
	dir, id, err := here(ctx, c, false)
	if err == nil && id == "" {
		err = fmt.Errorf("%s has no session: start one with `pier new` or `pier run`, or name one from `pier ls` with --session", dir)
	}
	return id, err
}
