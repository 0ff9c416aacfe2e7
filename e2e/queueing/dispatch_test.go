package queueing

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// meddler keeps a compaction waiting while the file "slow" exists.
const meddler = `import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
export default (pi) => {
  pi.on("session_before_compact", async (_event, { cwd }) => {
    while (existsSync(cwd + "/slow")) await setTimeout(5);
  });
  // pi takes a reply begun in the same millisecond as a compaction for an older one.
  pi.on("session_compact", () => setTimeout(2));
};`

// stageToCompact stages a prompt between "first" and the steer "A", and makes a
// compaction keep it, so that pi's retry meets the same script.
func (s *session) stageToCompact(prompt string) {
	file := filepath.Join(s.AgentDir, "settings.json")
	usual, err := os.ReadFile(file)
	s.check(err)
	s.check(os.WriteFile(file, bytes.Replace(usual, []byte(`"keepRecentTokens": 1`), []byte(`"keepRecentTokens": 100`), 1), 0o600))
	s.t.Cleanup(func() { s.check(os.WriteFile(file, usual, 0o600)) })
	s.stage("first\n"+strings.Repeat("padding ", 100), prompt, ">A")
}

func TestBoundaries(t *testing.T) {
	scenarios{
		"each lane has its mode, and pi's settings stay as they are": func(s *session) {
			settings := filepath.Join(s.AgentDir, "settings.json")
			before, err := os.ReadFile(settings)
			s.check(err)
			for modes, turns := range map[queue.Modes][]string{
				{Steer: queue.All, FollowUp: queue.OneAtATime}: {"work", "A+B", "C", "D"},
				{Steer: queue.OneAtATime, FollowUp: queue.All}: {"work", "A", "B", "C+D"},
			} {
				s.do(queue.Operation{Type: queue.OpModes, Steer: modes.Steer, FollowUp: modes.FollowUp})
				run := s.startHeld("!bash true")
				s.stage(">A", ">B", "C", "D")
				run.release()
				s.expectDone(turns...)
			}
			if after, err := os.ReadFile(settings); err != nil || !bytes.Equal(after, before) {
				s.t.Errorf("pi's settings became %s (%v)", after, err)
			}
		},
		"a held row ends a batch and bars the rest": func(s *session) {
			s.do(queue.Operation{Type: queue.OpModes, FollowUp: queue.All})
			run := s.startHeld()
			hold := queue.Operation{Type: queue.OpHold, ID: s.stage("A", "B", "C", "D")[2], Paused: new(true)}
			s.do(hold)
			run.release()
			s.awaitWait("person")
			s.expectTurns("work", "A+B")
			hold.Paused = new(false)
			s.do(hold)
			s.expectDone("C", "D")
		},
		"skip leaves a failed run": func(s *session) {
			s.stage("work\n!fail 400", "A")
			s.expectParked(queue.CauseError, "scripted failure", "A")
			s.just(queue.OpSkip)
			s.expectDone("work", "work+A")
		},
		"talking to a failed session leaves the older rows parked": func(s *session) {
			s.stage("work\n!fail 400", ">old")
			s.expectParked(queue.CauseError, "scripted failure", "old")
			talk := s.gate()
			_, err := s.Send(s.ctx, s.id, client.Prompt{Message: "now\n" + talk.String()})
			s.check(err)
			talk.reached()
			_, err = s.Steer(s.ctx, s.id, client.Prompt{Message: "more"})
			s.check(err)
			talk.release()
			if s.expectParked(queue.CauseError, "", "old").ErrorHold {
				s.t.Error("the error hold stands")
			}
			s.just(queue.OpResume)
			s.expectDone("work", "work+now", "more", "old")
		},
	}.play(t)
}

func TestBoundariesAtACompaction(t *testing.T) {
	scenarios{
		"a steer waits until pi has dealt with a reply that hit the output limit": func(s *session) {
			s.stageToCompact("work\n!say cut\n!length")
			s.expectParked(queue.CauseError, "too long", "A")
			s.expectTurns("first", "work", "(summary)", "work")
		},
		"an overflow that stays holds the rows": func(s *session) {
			s.stageToCompact("never fits\n!overflow 9")
			s.expectParked(queue.CauseError, "", "A")
			s.expectSaid("first", "never fits")
		},
		"a message that comes as a compaction starts is delivered once, afterwards": func(s *session) {
			for kind, rows := range map[queue.Compaction][]string{
				queue.Threshold: {"first", "work\n!usage 199000\n!say ok"},
				queue.Manual:    {"first", "work", "/compact"},
			} {
				s := another(s.t, s.Server)
				slow := filepath.Join(s.Cwd, "slow")
				defer os.Remove(slow)
				s.check(os.WriteFile(slow, nil, 0o600))
				s.stage(rows...)
				s.awaitQueue(func(q queue.Snapshot) bool { return q.Compaction == kind })
				_, err := s.Send(s.ctx, s.id, client.Prompt{Message: "A"})
				s.check(err)
				s.expectRefused(queue.Operation{Type: queue.OpGracefulPause}, "being compacted")
				s.check(os.Remove(slow))
				s.expectDone("first", "work", "(summary)", "A")
				s.expectSaid("first", "work", "A")
			}
		},
	}.play(t, meddler)
}
