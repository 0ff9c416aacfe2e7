package session

import (
	"context"
	"errors"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/ports"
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
		job := client.Job{PID: j.PID, Command: command, StartedAt: j.Started, Processes: len(j.Members)}
		for _, at := range ports.Of(j.Members) {
			job.Ports = append(job.Ports, client.Port{Port: int(at.Port()), Address: at.Addr().String()})
		}
		list.Jobs = append(list.Jobs, job)
	}
	if m.Node != nil {
		list.Node = m.Node.Advertise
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

// anchored reports whether a session must stay open for the sake of its terminals or jobs.
// Its lease brings later rows, and requests about those, to the machine that has them.
func (s *Session) anchored() bool {
	if len(s.manager.terminals.Of(s.id)) > 0 {
		return true
	}
	return s.manager.Store.Shared() && (s.binding() != nil || len(s.manager.Keeper.Jobs(s.id)) > 0)
}
