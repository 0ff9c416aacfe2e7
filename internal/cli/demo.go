package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/workspace/git"
)

type demoCommand struct{ serveCommand }

// Run keeps off the user's own sessions, settings and logins. The scratch
// folder goes when the demo ends, unless a chosen data folder refers to it.
func (c *demoCommand) Run(ctx context.Context, con *console) error {
	scratch, err := os.MkdirTemp("", "pier-demo-")
	if err != nil {
		return err
	}
	o := c.options(con)
	o.Demo, o.Cwd, o.Config = true, filepath.Join(scratch, "tides"), cmp.Or(o.Config, filepath.Join(scratch, "config.json"))
	if o.DataDir == datadir.Default() {
		o.DataDir = filepath.Join(scratch, "data")
		defer os.RemoveAll(scratch)
	}
	model, err := scripted.Start(scripted.Options{Demo: true})
	if err != nil {
		return err
	}
	defer model.Close()
	agentDir := filepath.Join(scratch, "pi")
	if err := errors.Join(model.WriteAgentDir(agentDir), scripted.WriteProject(o.Cwd)); err != nil {
		return err
	}
	o.Environ = append(os.Environ(), "PI_CODING_AGENT_DIR="+agentDir, "PI_CODING_AGENT_SESSION_DIR=", "PI_OFFLINE=1")
	fmt.Fprintf(con.err, "This is a demo. The model is scripted; pi and its tools are real, and work in %s.\n"+
		"Other pier commands reach it with --data-dir %s\n", o.Cwd, o.DataDir)

	night := func(ctx context.Context, s *server.Server) {
		if err := startNight(ctx, client.New(s.URL(), s.Token()), o.Cwd); err != nil {
			o.Log.Warn("the demo goes on without its night", "err", err)
		}
	}
	err = c.serve(ctx, con, o, night)
	if errors.Is(err, syscall.EADDRINUSE) && o.Listen == defaultListen { // most likely by the pier that suggested the demo
		o.Listen = "127.0.0.1:0"
		err = c.serve(ctx, con, o, night)
	}
	return err
}

// startNight makes the demo's project a repository, with a remote beside it, and queues its plan.
func startNight(ctx context.Context, c *client.Client, project string) error {
	repository := git.In(ctx, project, os.Environ())
	for _, args := range [][]string{
		{"init", "--initial-branch=main"},
		{"init", "--bare", "../origin.git"},
		{"remote", "add", "origin", filepath.Join(project, "../origin.git")},
		{"config", "user.name", "pier demo"},
		{"config", "user.email", "demo@example.invalid"},
		{"config", "commit.gpgSign", "false"},
		{"add", "."},
		{"commit", "--message=Start the tide table"},
	} {
		if _, err := repository.Run(ctx, args...); err != nil {
			return err
		}
	}
	id, err := c.Create(ctx, client.NewSession{Cwd: project, Title: "A small night", Worktree: true})
	if err != nil {
		return err
	}
	options := client.PlanOptions{Verify: "sh check.sh", Tries: new(1), Commit: true, Fresh: true, KeepGoing: true}
	_, err = c.Stage(ctx, id, client.Plan{Plan: scripted.Night, PlanOptions: options})
	return err
}
