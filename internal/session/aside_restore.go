package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/workspace/checkpoint"
	"github.com/pier/pier/internal/workspace/commit"
	"github.com/pier/pier/queue"
)

// This file takes up a task that was set aside.

// restoreLead separates a person's words from pier's in the message that continues a task.
const restoreLead = "\n\n" + client.OwnPrefix + "You began this task before, and it was set aside. "

// withoutRestoreNote leaves a person's words, which are what names the task.
func withoutRestoreNote(text string) string {
	words, _, _ := strings.Cut(text, restoreLead)
	return words
}

const renewal = "/new"

// Restore brings back a task's changes, and queues its continuation first. rowID may be any of its runs. A repeat adds nothing.
func (s *Session) Restore(ctx context.Context, rowID string, how client.Restore) (done client.Restored, err error) {
	shelved, err := s.shelved(ctx, rowID)
	if err == nil && shelved.RestoredBy == "" {
		if err = s.readyTree(ctx); err == nil {
			shelved, err = s.restoreTask(ctx, rowID, how)
		}
	}
	if err != nil {
		return done, err
	}
	done.RowIDs, done.Conflicts = shelved.RowIDs, shelved.Conflicts
	if len(done.Conflicts) == 0 {
		ran, err := s.manager.storedRun(ctx, s.id, shelved.RestoredBy)
		if err != nil {
			return done, err
		}
		done.Run = &ran
	}
	return done, nil
}

func (s *Session) shelved(ctx context.Context, rowID string) (record.Shelved, error) {
	ran, err := s.manager.storedRun(ctx, s.id, rowID)
	if err != nil {
		return record.Shelved{}, err
	}
	if ran.Aside != nil {
		ran.Task = ran.Aside.Task
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	shelved, ok := s.record.Shelved(ran.Task)
	if !ok {
		err = refused("%s is no task that was set aside", rowID)
	}
	return shelved, err
}

func (s *Session) restoreTask(ctx context.Context, rowID string, how client.Restore) (shelved record.Shelved, err error) {
	release, err := s.occupy(ctx)
	if err != nil {
		return shelved, err
	}
	defer release()
	if shelved, err = s.shelved(ctx, rowID); err != nil || shelved.RestoredBy != "" {
		return shelved, err
	}
	if s.loop.View().Unfinished || s.queueIsInTask() {
		return shelved, refused("another task is half done, and the two would be committed as one: finish that first, or remove its rows")
	}
	aside, err := s.manager.storedRun(ctx, s.id, shelved.Run)
	if err != nil {
		return shelved, err
	}
	rows, err := s.continuation(ctx, shelved, *aside.Aside, how.Message)
	if err != nil {
		return shelved, err
	}
	later, err := s.runsFrom(ctx, shelved.Run)
	if err != nil {
		return shelved, err
	}
	if slices.ContainsFunc(later, isRenewal) { // the conversation is another task's
		rows = slices.Insert(rows, 0, queue.Submission{Lane: queue.FollowUp, Text: renewal})
	}
	message := &rows[len(rows)-len(shelved.Checks)-1]
	words := message.Text
	rev := reversal{Run: client.Run{Text: "Restore " + shelved.Task + ": " + clip.Line(aside.Aside.Text, runText)}}
	rev.Move = &record.Move{Shelved: shelved, Add: rows}
	if aside.UndoneBy == "" {
		rev.Undoes = []string{aside.RowID}
	}
	var diff strings.Builder
	message.Text = words + "\n\nWhat you had changed is in the folder again, beside later work. Read the files anew, and finish the task."
	if err := checkFits(*message, len(s.Queue().Rows)+len(rows)); err != nil {
		return shelved, err
	}
	_, err = s.reverse(ctx, rev, aside.Checkpoints, func(f *checkpoint.Folder, now checkpoint.Checkpoint) (to goal, err error) {
		c := aside.Checkpoints
		if to.tree, to.conflicts, err = f.Merge(ctx, c.After, now.Tree, c.Before); err != nil || len(to.conflicts) == 0 {
			return to, err
		}
		files, _, err := f.Changes(ctx, c.After, c.Before, true)
		for _, file := range files {
			diff.WriteString(file.Diff)
		}
		return to, err
	})
	if conflicts := conflicting(err); len(conflicts) > 0 {
		rev.Undoes, rev.Move.Conflicts = nil, conflicts
		rev.Remarks = []string{"The agent was given the diff, as later changes conflict in: " + checkpoint.Listed(conflicts) + "."}
		message.Text = fmt.Sprintf("%s\n\nWhat you had changed is not in the folder, as later work conflicts with it in: %s. "+
			"Keep that work, use what you can of your changes below, and finish the task.\n\n%s", words, checkpoint.Listed(conflicts), clip.Bytes(diff.String(), handedDiff))
		_, err = s.reverse(ctx, rev, nil, nil)
	}
	if err != nil {
		return shelved, err
	}
	return s.shelved(ctx, rowID)
}

// checkFits comes before the folder changes, as a restore cannot end without its rows.
func checkFits(message queue.Submission, rows int) error {
	if len(message.Text) > queue.MaxRowText-2*handedDiff || rows > queue.MaxRows {
		return refused("the queue has no room for the rows that would continue the task")
	}
	return nil
}

func (s *Session) queueIsInTask() bool {
	s.mu.Lock()
	task := s.record.Task
	s.mu.Unlock()
	return task != "" && len(record.SequelOf(s.Queue().Rows).Own) > 0
}

// continuation returns a message that needs no earlier conversation, and the task's checks and commit.
func (s *Session) continuation(ctx context.Context, shelved record.Shelved, aside client.Aside, more string) ([]queue.Submission, error) {
	message := queue.Submission{Lane: queue.FollowUp}
	var said []string
	for _, id := range shelved.Said {
		row, err := s.wholeRow(ctx, id)
		if err != nil {
			return nil, err
		}
		said, message.Images = append(said, withoutRestoreNote(row.Text)), append(message.Images, row.Images...)
	}
	subject := commit.Message(planfile.WithoutContext(clip.Bytes(said[0], runText)))
	message.Text = strings.TrimSpace(strings.Join(append(said, more), "\n\n")) + restoreLead + aside.Reason
	if id := aside.Pause.Args["rowId"]; id != "" {
		check, err := s.manager.storedRun(ctx, s.id, id)
		if err != nil {
			return nil, err
		}
		message.Text += " Its output, which is no word of the user's, ended:\n\n> " + strings.ReplaceAll(strings.TrimSpace(check.Detail), "\n", "\n> ")
	}
	rows := []queue.Submission{message}
	for _, text := range shelved.Checks {
		if c, _ := queue.ParseCommand(queue.Row{Text: text}); c.Name == "commit" && c.Args == "" {
			text = strings.TrimSpace(text) + " " + subject
		}
		rows = append(rows, queue.Submission{Lane: queue.FollowUp, Text: text})
	}
	return rows, nil
}

// concludeRestore queues the rows that continue the task. They run in spite of a pause, which stays for
// the older rows. After a kill they wait for a resume instead, as all rows then do.
func (s *Session) concludeRestore(ctx context.Context, rev *reversal) (note func(), err error) {
	aside, err := s.manager.storedRun(ctx, s.id, rev.Move.Run)
	if err != nil {
		return nil, err
	}
	switch q := s.queue.Brief(); {
	case rev.resumed && !q.Paused:
		s.queue.ParkFor(run.PauseInherited)
	case !rev.resumed && q.Rows == 0:
		s.queue.Unpark()
	}
	restored := rev.Move.Shelved
	if restored.RowIDs, err = s.addAtHead(ctx, *rev, !rev.resumed); err != nil {
		return nil, err
	}
	if rev.Move.Add[0].Text == renewal {
		restored.RowIDs = restored.RowIDs[1:]
	}
	rev.Task = restored.RowIDs[0]
	s.approver.ResetSilence()
	aside.Aside.Restored, restored.RestoredBy = true, rev.RunID
	s.saveRun(aside)
	return func() {
		r := &s.record
		r.Shelf, r.InboxStamp = slices.Clone(r.Shelf), r.InboxStamp+1
		r.Shelf[slices.IndexFunc(r.Shelf, func(other record.Shelved) bool { return other.Run == restored.Run })] = restored
		r.Aside = slices.DeleteFunc(slices.Clone(r.Aside), func(a client.Aside) bool { return a.Run == restored.Run })
	}, s.flush(ctx)
}

func (s *Session) wasSetAside(task string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.record.Shelf, func(shelved record.Shelved) bool { return shelved.Task == task })
}

// dismissTask unlists a task, and its denials, which cannot be retried without it. It can still be restored.
func (s *Session) dismissTask(ctx context.Context, task string) error {
	runs, err := s.runsOfTask(ctx, task)
	if err = cmp.Or(s.writable(), err); err != nil {
		return err
	}
	if err := s.takeOut(ctx, func(v store.Verdict) bool {
		return slices.ContainsFunc(runs, func(r client.Run) bool { return r.RowID == v.RowID })
	}); err != nil {
		return err
	}
	s.update(func() {
		s.record.Aside = slices.DeleteFunc(slices.Clone(s.record.Aside), func(a client.Aside) bool { return a.Task == task })
		s.record.InboxStamp++
	})
	return s.flush(ctx)
}
