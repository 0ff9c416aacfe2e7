package session

import (
	"context"
	"errors"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
)

// Jobs belong to the Keeper, so a session need not be open to have them.

// jobCommand is how many bytes of a job's command line are shown.
const jobCommand = 2000

// Jobs lists what a session has left running on this machine, oldest first.
func (m *Manager) Jobs(ctx context.Context, id string) (client.JobList, error) {
	list := client.JobList{Jobs: []client.Job{}}
	if _, err := m.stored(ctx, id); err != nil {
		return list, err
	}
	for _, j := range m.Keeper.Jobs(id) {
		command := clip.Bytes(strings.ToValidUTF8(j.Command, "\uFFFD"), jobCommand)
		list.Jobs = append(list.Jobs, client.Job{PID: j.PID, Command: command, StartedAt: j.Started, Processes: j.Processes})
	}
	return list, nil
}

// EndJob ends one job. Any other process is refused with sandbox.ErrNoJob.
func (m *Manager) EndJob(ctx context.Context, id string, pid int) error {
	if _, err := m.stored(ctx, id); err != nil {
		return err
	}
	return m.Keeper.EndJob(id, pid)
}

// EndJobs ends all of a session's jobs, and spares its run.
func (m *Manager) EndJobs(ctx context.Context, id string) error {
	if _, err := m.stored(ctx, id); err != nil {
		return err
	}
	return m.Keeper.EndJobs(id)
}

// endCommands ends the session's jobs, and its calls under way too.
func (s *Session) endCommands() {
	if err := errors.Join(s.manager.Keeper.End(s.id), s.manager.Keeper.EndJobs(s.id)); err != nil {
		s.log.Warn("a job could not be ended", "err", err)
	}
}

// anchored reports whether a session must keep its lease for the sake of its jobs.
// The lease brings later rows, and requests about the jobs, to the machine that has them.
func (s *Session) anchored() bool {
	return s.manager.Store.Shared() && (s.binding() != nil || len(s.manager.Keeper.Jobs(s.id)) > 0)
}
