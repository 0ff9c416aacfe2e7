package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run/driver"
	"github.com/pier/pier/queue"
)

// This file keeps the loop, its pi and pi's session file in agreement.

// recover lets pi's file decide the fate of the rows that were in flight, and whether a run was cut.
func (l *Loop) recover(cfg *queue.Config) error {
	m := &l.state.Memory
	if cfg.Saved == nil || l.file == "" {
		return nil
	}
	if slices.ContainsFunc(cfg.Saved.Entries, func(e queue.Entry) bool { return e.Reserved }) {
		stamps, err := transcript.Stamps(l.file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("read pi's session file: %w", err)
		}
		cfg.Delivered = func(rowID string) bool { return stamps[transcript.Stamp(l.sessionID, rowID)] }
		for _, e := range cfg.Saved.Entries {
			if e.Reserved && cfg.Delivered(e.ID) {
				m.Unfinished, m.Ran, m.LastRow, cfg.Carried = true, true, e.ID, nil
			}
		}
	}
	if m.Unfinished && cfg.Carried == nil {
		ending, err := transcript.EndingOf(l.file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("read pi's session file: %w", err)
		}
		m.Unfinished = ending != transcript.Finished
	}
	m.Unfinished = m.Unfinished || m.Delegated
	cfg.Unfinished = m.Unfinished
	return nil
}

// Attach gives the loop a pi, which has the session's file open or a new one.
// The host then passes its events to Handle, and tells of its end by Exited.
func (l *Loop) Attach(p *pi.Process, file string) {
	info := p.Info()
	l.moving.Lock()
	defer l.moving.Unlock()
	l.Turn(file, transcript.Bookmark{})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.process, l.conversation, l.stale = p, info.SessionID, false
}

// Detach follows the last event of the attached pi.
func (l *Loop) Detach() {
	l.driver.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.process = nil
}

func (l *Loop) attached() *pi.Process {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.process
}

// Turn follows another of pi's files, and counts its costs from a bookmark on. For the present file it does nothing.
func (l *Loop) Turn(file string, from transcript.Bookmark) {
	l.mu.Lock()
	same := file == l.file
	l.mu.Unlock()
	if same {
		return
	}
	l.driver.Collect() // the old file is not read again, so any trouble with it no longer matters
	l.driver.Follow(file, from)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file, l.read = file, from
}

// Rewound turns to the file that a rewind has made, whose costs were counted before. A run that was cut is given up.
func (l *Loop) Rewound(file string) {
	l.Turn(file, transcript.End(file))
	l.step(Event{Kind: Skip})
}

// Follows reports whether a change of conversation is the work of a row, so that the session goes with it.
func (l *Loop) Follows() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state.pi.handing || l.state.command != nil && l.state.command.inPi
}

// follow goes with pi into the conversation that it has loaded.
func (l *Loop) follow(info pi.Info) {
	l.moving.Lock()
	defer l.moving.Unlock()
	l.mu.Lock()
	same := info.SessionID == l.conversation
	l.conversation = info.SessionID
	l.mu.Unlock()
	if same {
		return
	}
	var from transcript.Bookmark
	if info.Reason == "resume" { // its past was not this session's to pay for
		from = transcript.End(info.SessionFile)
	}
	l.driver.Collect() // its rows retire while the record still names the file with their stamps
	l.host.Moved(info) // first: a crash in between leaves only a stale bookmark, which is harmless
	l.Turn(info.SessionFile, from)
	l.step(Event{Kind: Skip}) // a cut run stays behind
}

// Renew has the attached pi replaced once it is idle.
func (l *Loop) Renew() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stale = !l.shared
}

// heed parks for trouble with pi's file. A file that is lost between runs is no
// reason to: the next pi opens whatever is there.
func (l *Loop) heed(trouble driver.Trouble) {
	if trouble.Forked = trouble.Forked && !l.shared; !trouble.Lost && !trouble.Forked && trouble.Err == nil {
		return
	}
	l.mu.Lock()
	inRun := l.state.pi.inRun()
	l.mu.Unlock()
	l.Renew()
	switch {
	case trouble.Err != nil:
		l.step(Event{Kind: Fault, Pause: pauseUnreadable.With("error", trouble.Err.Error())})
	case trouble.Lost && inRun:
		l.step(Event{Kind: Fault, Pause: pauseFileLost})
	case trouble.Forked && inRun:
		l.step(Event{Kind: Fault, Pause: pauseFileShared})
	case trouble.Forked:
		l.step(Event{Kind: Fault, Pause: pauseBranched})
	}
}

// catchUpWithFile reads what others have written since the last run. A pi that
// was kept meanwhile knows nothing of that, and would write a branch of its own.
func (l *Loop) catchUpWithFile(ctx context.Context, p *pi.Process, kept bool) {
	if l.View().UsesPi {
		return
	}
	l.heed(l.driver.Collect())
	if !kept || l.shared {
		return
	}
	asking, cancel := context.WithTimeout(ctx, min(l.settings.Get().Deadlines.PatienceMs, l.settings.Get().Deadlines.StallMs).Duration())
	defer cancel()
	if leaf, err := p.Leaf(asking); ctx.Err() == nil && (err != nil || !l.driver.Continues(leaf)) {
		l.Renew()
	}
}
