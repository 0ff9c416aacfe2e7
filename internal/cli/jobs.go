package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pier/pier/client"
)

type jobsCommand struct {
	List jobsList `cmd:"" default:"withargs" help:"Show what the session has left running."`
	End  jobsEnd  `cmd:"" help:"End jobs, with all their processes."`
}

func (*jobsCommand) Help() string {
	return `A job is what runs on after the agent's command, such as a dev server. Archiving the session ends them all.

    pier jobs
    pier jobs end 4211
    pier jobs end --all`
}

type jobsList struct {
	jsonFlag
	aloneFlags
}

func (l *jobsList) Run(ctx context.Context, con *console) error {
	jobs, err := fetch(ctx, con, l.aloneFlags, func(ctx context.Context, t target) ([]client.Job, error) {
		return t.Jobs(ctx, t.id)
	})
	if err != nil {
		return err
	}
	return table(con, l.jsonFlag, jobs, "The session has left nothing running.", "PID AGE PROCESSES PORTS COMMAND", func(j client.Job) []string {
		return []string{strconv.Itoa(j.PID), age(j.StartedAt), strconv.Itoa(j.Processes), portsOf(j), j.Command}
	})
}

func portsOf(j client.Job) string {
	var ports []string
	for _, p := range j.Ports {
		ports = append(ports, strconv.Itoa(p.Port))
	}
	return cmp.Or(strings.Join(slices.Compact(ports), ","), "-")
}

type jobsEnd struct {
	PID []int `arg:"" optional:"" help:"The jobs, from 'pier jobs'."`
	All bool  `help:"Every job of the session."`
	sessionFlags
}

func (e *jobsEnd) Run(ctx context.Context, _ *console) error {
	if e.All == (len(e.PID) > 0) {
		return usagef("give either the PIDs from `pier jobs`, or --all")
	}
	return e.with(ctx, func(t target) error {
		if e.All {
			return t.EndJobs(ctx, t.id)
		}
		for _, pid := range e.PID {
			if err := t.EndJob(ctx, t.id, pid); client.HasCode(err, client.CodeNotFound) {
				return fmt.Errorf("%d is no job of this session: see `pier jobs`", pid)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}
