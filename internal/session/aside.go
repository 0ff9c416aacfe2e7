package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/review"
	"github.com/pier/pier/queue"
)

// This file sets aside a task that cannot be finished. From the pause until the reversal is stored,
// Record.Hopeless makes the session count as running, so no watcher sees it parked and a kill loses nothing.

const (
	// editsRetry is the wait between tries at Session.edits.
	editsRetry = 10 * time.Millisecond
	// taskLine is how much of a task names it in a sentence.
	taskLine = 100
)

// keepGoing carries out /keep-going. A task that is under way or parked at its check comes under it too.
func (s *Session) keepGoing(on bool) {
	v := s.loop.View()
	s.update(func() {
		switch g := &s.record.Going; {
		case !on:
			*g = record.Going{}
		case !g.On:
			*g = record.Going{On: true, Unwatched: !v.Queue.Paused}
			if v.Unfinished || v.Queue.PauseCause == queue.CauseRejected {
				g.Task = s.record.Task
			}
		}
	})
}

// endSpentGoing turns /keep-going off once the queue is empty and its last task has been judged.
func (s *Session) endSpentGoing() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := &s.record.Going; g.On && !g.Unwatched && s.record.Reversal == nil && s.queue.Brief().Rows == 0 {
		*g = record.Going{}
	}
}

// noteCheck records that the present check or commit gets to run. Only then can its failure set the task
// aside: one that is rejected earlier, as for want of a pi, is not the task's fault.
func (s *Session) noteCheck() {
	rowID := s.review.CommandID()
	s.update(func() {
		if s.record.Going.On {
			s.record.Going.Check = rowID
		}
	})
}

func (s *Session) verifyTask(ctx context.Context, line string, c sandbox.Command) (int, error) {
	s.noteCheck()
	return s.verify(ctx, line, c)
}

func (s *Session) commitTask(ctx context.Context, message string, shell func(context.Context, string) error) (string, error) {
	output, err := s.commitRows(ctx, message, func(ctx context.Context, line string) error {
		s.noteCheck() // what fails before git and its hooks run, such as a missing identity, is not the task's fault
		return shell(ctx, line)
	})
	if err == nil {
		s.update(func() { s.record.Going.Task = "" })
	}
	return output, err
}

// hopeless returns the task that is to be set aside, if one is, and why.
func (s *Session) hopeless() (task string, why queue.Pause) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.loop.View(); s.record.Reversal == nil && s.record.Hopeless(v) {
		return s.record.Going.Task, *v.Queue.Pause
	}
	return "", why
}

// judgeRest follows the end of all work, and sets the task at hand aside if it is hopeless.
// A session that is closing leaves that to its next owner.
func (s *Session) judgeRest(ctx context.Context) {
	for task, why := s.hopeless(); task != ""; task, why = s.hopeless() {
		if s.writable() != nil || ctx.Err() != nil {
			return
		}
		if !s.edits.TryLock() { // its holder may be a Stop that waits for this rest
			time.Sleep(editsRetry)
			continue
		}
		release := s.heldBack()
		if err := s.setAside(ctx, task, why); err != nil && s.pendingReversal() == nil && s.life.Err() == nil {
			s.declineAside(why, err)
		}
		release()
		break
	}
	paused := s.queue.Brief().Paused
	s.update(func() {
		if g := &s.record.Going; s.record.Reversal == nil && s.life.Err() == nil {
			g.Unwatched = false
			if paused {
				g.InARow = 0
			}
		}
	})
	s.endSpentGoing()
}

// declineAside leaves the queue parked as it was, and says what was in the way.
func (s *Session) declineAside(why queue.Pause, obstacle error) {
	if q := s.queue.Brief(); samePause(q, why) {
		text := strings.TrimPrefix(strings.TrimPrefix(obstacle.Error(), "nothing was changed: "), "nothing was changed, as ")
		s.queue.ParkFor(run.NotSetAside(*q.Pause, clip.Line(text, runText)))
	}
	s.update(func() { s.record.Going.Unwatched = false })
}

func samePause(q queue.Brief, p queue.Pause) bool {
	return q.Pause != nil && q.Pause.Cause == p.Cause && q.Pause.Code == p.Code
}

func (s *Session) setAside(ctx context.Context, task string, why queue.Pause) error {
	ctx, cancel := context.WithTimeout(ctx, reversalLimit)
	defer cancel()
	if err := s.flush(ctx); err != nil {
		return err
	}
	runs, err := s.runsOfTask(ctx, task)
	if err != nil {
		return err
	}
	sequel := record.SequelOf(s.Queue().Rows)
	rev, err := s.planAside(ctx, task, why, runs, sequel)
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(r client.Run) bool { return r.UndoneBy != "" })
	writers, err := review.Writers(runs)
	if err != nil {
		return err
	}
	for _, r := range runs {
		rev.Undoes = append(rev.Undoes, r.RowID)
	}
	if rev.Remarks, err = s.endJobsSince(rev.StartedAt); err != nil {
		return err
	}
	var first *client.Checkpoints
	if len(writers) > 0 {
		first = writers[0].Checkpoints
	}
	_, err = s.reverse(ctx, rev, first, func(f *checkpoint.Folder, now checkpoint.Checkpoint) (to goal, err error) {
		if to.tree, to.conflicts, to.remarks, err = review.Without(ctx, f, writers, now.Tree); err != nil || len(to.conflicts) > 0 {
			return to, err
		}
		if !slices.ContainsFunc(rev.Move.Checks, isCommit) {
			to.remarks = append(to.remarks, review.StillCommitted(ctx, f, first.At, now.Tree, to.tree)...)
		} else if review.LeavesUncommitted(ctx, f, first.At, now.Tree, to.tree) { // or the next task's commit would hold the revert
			rev.Move.Add = []queue.Submission{{Lane: queue.FollowUp, Text: command.AsideCommit + firstLine(rev.Aside.Text)}}
			to.remarks = append(to.remarks, "What the task had committed itself stays in the log, and a commit of its own takes it out.")
		}
		return to, nil
	})
	return err
}

func isCommit(text string) bool {
	c, _ := queue.ParseCommand(queue.Row{Text: text})
	return c.Name == "commit"
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return clip.Line(line, taskLine)
}

// runsOfTask returns a task's runs, oldest first. For a task that continues a restore, that is among them.
func (s *Session) runsOfTask(ctx context.Context, task string) ([]client.Run, error) {
	runs, err := s.manager.Store.AllRuns(ctx, s.id)
	return slices.DeleteFunc(runs, func(r client.Run) bool { return r.Task != task }), storageError(err)
}

// planAside returns all of the reversal that does not depend on the folder. Its StartedAt is the task's.
func (s *Session) planAside(ctx context.Context, task string, why queue.Pause, runs []client.Run, sequel record.Sequel) (rev reversal, err error) {
	i := slices.IndexFunc(runs, func(r client.Run) bool { return r.RowID == task })
	if i < 0 {
		return rev, errors.New("pier has no record of its start")
	}
	var rows []queue.Row
	for _, r := range runs[i:] {
		row, err := s.wholeRow(ctx, r.RowID)
		if err != nil {
			return rev, err
		}
		rows = append(rows, row)
	}
	move := &record.Move{Shelved: record.Shelve(task, append(rows, sequel.Own...))}
	for _, row := range sequel.Own {
		move.Drop = append(move.Drop, row.ID)
	}
	s.mu.Lock()
	move.Parks = sequel.More && s.record.Going.InARow+1 >= run.MostAside
	s.mu.Unlock()

	headline, _, _ := strings.Cut(strings.TrimSpace(why.Args["error"]), "\n") // the rest is a command's output
	why = why.With("error", headline)
	why.Advice = ""
	text := runs[i].Text
	rev.Text, rev.StartedAt, rev.Move = "Set aside "+task+": "+clip.Line(text, runText), runs[i].StartedAt, move
	rev.Aside = &client.Aside{Task: task, Text: text, At: time.Now(), Reason: run.Wording.Sentence(why), Pause: why}
	if !sequel.Renews {
		rev.Note = fmt.Sprintf(client.OwnPrefix+"The task %q could not be finished, and is set aside. %s All that it changed has been taken out of the folder. "+
			"Do not go on with it unless you are asked, and read files anew before you edit them.", firstLine(text), rev.Aside.Reason)
	}
	return rev, nil
}

// wholeRow finds a row in the queue or the history. Failing that, it makes do with the start of its text, from its run.
func (s *Session) wholeRow(ctx context.Context, id string) (queue.Row, error) {
	if row, ok := s.queue.Row(id); ok {
		return row, nil
	}
	row, err := s.manager.Store.PastRow(ctx, s.id, id)
	if errors.Is(err, store.ErrNotFound) {
		var ran client.Run
		if ran, err = s.manager.Store.Run(ctx, s.id, id); errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		row = queue.Row{ID: id, Text: ran.Text}
	}
	return row, storageError(err)
}

// endJobsSince ends what a task has left running, which could write on, or hold a port that the next one needs.
func (s *Session) endJobsSince(start time.Time) (remarks []string, err error) {
	for _, job := range s.manager.Keeper.Jobs(s.id) {
		if job.Started.Before(start) {
			continue
		}
		if err := s.manager.Keeper.EndJob(s.id, job.PID); err != nil && !errors.Is(err, sandbox.ErrNoJob) {
			return nil, fmt.Errorf("its job %d could not be ended: %w", job.PID, err)
		}
		remarks = append(remarks, "Its background job was ended: "+clip.Line(strings.ToValidUTF8(job.Command, "\uFFFD"), taskLine))
	}
	return remarks, nil
}

// leaveTask is the queue's part in the conclusion of a set-aside. It can be repeated.
func (s *Session) leaveTask(ctx context.Context, rev reversal) error {
	s.loop.LeaveRun()
	s.approver.ResetSilence()
	for _, id := range rev.Move.Drop {
		if _, queued := s.queue.Row(id); !queued {
			continue
		}
		if reply := s.operate(ctx, queue.Operation{Type: queue.OpRemove, ID: id}, nil); !reply.OK {
			return errors.New(reply.Error) // an open edit, for one, which ends in time
		}
	}
	if _, err := s.addAtHead(ctx, rev, false); err != nil {
		return err
	}
	for {
		switch q := s.queue.Brief(); {
		case !samePause(q, rev.Aside.Pause) && (q.PauseCause != queue.CauseRestore || !rev.Move.Parks): // whatever has come since, such as a Stop, stands
		case rev.Move.Parks:
			s.queue.ParkFor(run.PauseAside)
		case !s.worked.Load() && q.Rows > 0:
			s.queue.ParkFor(run.PauseInherited)
		default:
			reply := s.operate(ctx, queue.Operation{Type: queue.OpResume}, &q.Revision)
			if reply.Code == queue.Conflict && s.queue.Brief().Revision != q.Revision {
				continue
			} else if !reply.OK {
				return errors.New(reply.Error)
			}
		}
		return nil
	}
}

func (s *Session) operate(ctx context.Context, op queue.Operation, revision *int64) queue.Reply {
	return s.queue.DoBrief(ctx, queue.Request{Version: queue.Version, RequestID: rand.Text(), ExpectedRevision: revision, Operation: op})
}

// addAtHead adds a reversal's rows, once however often it is called. With express they run in spite of a pause.
func (s *Session) addAtHead(ctx context.Context, rev reversal, express bool) (ids []string, err error) {
	rows := slices.Clone(rev.Move.Add)
	for i := range rows {
		rows[i].Place, rows[i].Express = queue.First, express
	}
	if len(rows) > 0 {
		ids, _, err = s.queue.Submit(ctx, "rows of "+rev.RunID, rows...)
	}
	return ids, err
}

// concludeMove does what a set-aside or a restore has to do beyond the folder.
// note changes the record, and is to be called for the write that ends the reversal.
func (s *Session) concludeMove(ctx context.Context, rev *reversal, f *checkpoint.Folder) (note func(), err error) {
	if rev.Aside == nil {
		return s.concludeRestore(ctx, rev)
	}
	if c := rev.Checkpoints; f != nil {
		rev.Remarks = slices.Concat(rev.Remarks, review.Unstage(ctx, f, c.Before, c.After))
	}
	return func() {
		r, shelved := &s.record, rev.Move.Shelved
		shelved.Run = rev.RunID
		r.Aside, r.Shelf = append(slices.Clip(r.Aside), *rev.Aside), append(slices.Clip(r.Shelf), shelved)
		r.Task, r.Going, r.InboxStamp = "", record.Going{On: r.Going.On, InARow: r.Going.InARow + 1}, r.InboxStamp+1
		if rev.Move.Parks {
			r.Going.InARow = 0
		}
	}, s.leaveTask(ctx, *rev)
}

// checkNotAside keeps a late yes from acting on a folder that lacks the work which the call was part of.
func (s *Session) checkNotAside(ctx context.Context, v store.Verdict) error {
	ran, err := s.manager.storedRun(ctx, s.id, v.RowID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if shelved, ok := s.record.Shelved(ran.Task); ok && shelved.RestoredBy == "" {
		err = cmp.Or(err, invalid("traceId", "its task is set aside, so the folder lacks that work: run `pier restore %s` first, or dismiss this", shelved.Task))
	}
	return err
}
