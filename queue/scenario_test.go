package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var update = flag.Bool("update", false, "rewrite the scenario files with what the queue does")

// TestScenarios plays the files in testdata; its README explains their notation.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenario files: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			script, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var played strings.Builder
			for _, rule := range strings.SplitAfter(string(script), "\n\n") {
				synctest.Test(t, func(t *testing.T) {
					got := playRule(t, rule)
					if played.WriteString(got); got != rule && !*update {
						t.Errorf("want:\n%s\ngot:\n%s", rule, got)
					}
				})
			}
			if *update {
				if err := os.WriteFile(file, []byte(played.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// stage is a controller with scripted ports.
type stage struct {
	t     *testing.T
	c     *Controller
	store *memoryStore
	out   chan string
	// answer is what the ports do in the present dispatch.
	answer string
	// finish ends a blocked command or graceful pause.
	finish chan error
	// attempts holds the ids of the batches handed over so far.
	attempts []string
	requests int
	shown    string
}

func playRule(t *testing.T, rule string) string {
	s := &stage{t: t, store: newMemoryStore(t.Errorf), out: make(chan string, 100), finish: make(chan error, 1)}
	s.start(Config{})
	s.shown = describe(s.c.Snapshot())
	defer func() { s.c.end() }()

	var played strings.Builder
	for line := range strings.Lines(rule) {
		if strings.HasPrefix(line, "  ") {
			continue
		}
		played.WriteString(line)
		if strings.HasPrefix(line, "#") || line == "\n" {
			continue
		}
		s.play(parseLine(t, line))
		time.Sleep(receiptWait)
		synctest.Wait()
		if now := describe(s.c.Snapshot()); now != s.shown {
			s.shown = now
			s.say("%s", now)
		}
		for len(s.out) > 0 {
			played.WriteString("  " + strings.ReplaceAll(<-s.out, "\n", "\n  ") + "\n")
		}
	}
	return played.String()
}

func (s *stage) say(format string, args ...any) { s.out <- fmt.Sprintf(format, args...) }

func (s *stage) report(err error) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		s.say("refused (%s): %s", refusal.Code, refusal.Message)
	} else if err != nil {
		s.say("error: %v", err)
	}
}

func (s *stage) start(cfg Config) {
	cfg.SessionID, cfg.EditTimeout = "s", func() time.Duration { return 10 * time.Minute }
	cfg.Ports = Ports{
		Persist: s.store.persist, Recall: s.store.recall, Send: s.send, Command: s.command,
		Skip: func() { s.say("host: skip the cut run") },
		GracefulPause: func(ctx context.Context) error {
			select {
			case err := <-s.finish:
				return err
			case <-ctx.Done():
				return nil
			}
		},
	}
	s.c = New(cfg)
	s.c.Watch(func(acks []Ack) {
		for _, ack := range acks {
			s.say("ack: %s %s", ack.RowID, ack.Outcome)
		}
	})
}

// checkReserved holds every scenario to the write-ahead rule.
func (s *stage) checkReserved(row Row) {
	for _, e := range s.store.load().Entries {
		if e.ID == row.ID && e.Reserved && e.Text == row.Text {
			return
		}
	}
	s.t.Errorf("%s was handed over before it was stored as reserved", row.ID)
}

func (s *stage) send(_ context.Context, batch Batch) (acks []Ack, err error) {
	s.attempts = append(s.attempts, batch.AttemptID)
	for _, row := range batch.Rows {
		s.checkReserved(row)
		s.say("agent gets %s", describeRow(row))
		ack := Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: Outcome(cmp.Or(s.answer, "accepted"))}
		switch s.answer {
		case "nothing":
			continue
		case "disconnect":
			return nil, errors.New("connection lost")
		case "other-attempt":
			ack.AttemptID, ack.Outcome = "other", Accepted
		case "rejected":
			ack.Error = "no model"
		}
		acks = append(acks, ack)
	}
	return acks, nil
}

func (s *stage) command(ctx context.Context, row Row, c Command) error {
	s.checkReserved(row)
	s.say("host runs %s(%s)", c.Name, c.Args)
	switch s.answer {
	case "rejected":
		return errors.New("exit status 1\n2 tests failed")
	case "uncertain":
		return fmt.Errorf("the agent exited: %w", ErrUncertain)
	case "block":
		select {
		case err := <-s.finish:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	case "ignore-cancel":
		return <-s.finish
	}
	return nil
}

// line is a verb and its key=value arguments.
type line struct {
	t    *testing.T
	verb string
	args map[string]any
}

var argument = regexp.MustCompile(`([\w.]+)=("(?:[^"\\]|\\.)*"|\S+)`)

func parseLine(t *testing.T, text string) line {
	l := line{t: t, verb: strings.Fields(text)[0], args: map[string]any{}}
	for _, match := range argument.FindAllStringSubmatch(text, -1) {
		var value any
		if json.Unmarshal([]byte(match[2]), &value) != nil {
			value = match[2]
		}
		if l.args[match[1]] = value; match[1] == "images" {
			l.args["images"] = []Image{pixel}
		}
	}
	return l
}

// take removes an argument and returns it as text.
func (l line) take(key string) string {
	value, ok := l.args[key]
	if delete(l.args, key); !ok {
		return ""
	}
	return fmt.Sprint(value)
}

// into decodes the remaining arguments into a struct.
func (l line) into(target any) {
	data, _ := json.Marshal(l.args)
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil {
		l.t.Fatalf("%s: %v", l.verb, err)
	}
}

func (s *stage) play(l line) {
	ctx := context.Background()
	switch l.verb {
	case "submit":
		row := Submission{Place: map[string]Place{"first": First, "before-follow-ups": BeforeFollowUps}[l.take("place")]}
		id := l.take("as")
		l.into(&row)
		ids, replayed, err := s.c.Submit(ctx, id, row)
		synctest.Wait()
		if s.report(err); replayed {
			s.say("replayed %v", ids)
		}
	case "retrieve":
		rows, err := s.c.Retrieve(ctx, l.take("as"))
		s.report(err)
		for _, row := range rows {
			s.say("retrieved %s", describeRow(row))
		}
	case "dispatch":
		s.answer = l.take("answer")
		at := Boundary(l.take("at"))
		_, ready := s.c.Ready(at)
		go func() {
			batch, err := s.c.Dispatch(ctx, at)
			if s.report(err); err == nil && ready != (len(batch.Rows) > 0) {
				s.t.Errorf("Ready said %t, and Dispatch sent %d rows", ready, len(batch.Rows))
			}
			if err == nil && !ready {
				s.say("nothing is due")
			}
		}()
	case "ack":
		ack := Ack{AttemptID: s.attempts[len(s.attempts)-1]}
		if l.take("attempt") == "first" {
			ack.AttemptID = s.attempts[0]
		}
		l.into(&ack)
		s.c.Acknowledge(ack)
	case "observe":
		var o Observation
		l.into(&o)
		s.c.Observe(o)
	case "park":
		s.c.Park(Cause(l.take("cause")), l.take("reason"))
	case "interrupt":
		s.c.Interrupt()
	case "finish":
		var err error
		if message := l.take("error"); message != "" {
			err = errors.New(message)
		}
		s.finish <- err
	case "wait":
		length, _ := time.ParseDuration(l.take("for"))
		time.Sleep(length) // on synctest's clock
	case "close":
		s.report(s.c.Close(ctx))
	default:
		s.playStorage(l)
	}
}

func (s *stage) playStorage(l line) {
	switch l.verb {
	case "store":
		s.store.setFault(fault(l.take("now")))
	case "stored":
		for _, e := range s.store.load().Entries {
			s.say("stored %s%s", describeRow(e.Row), mark(e.Reserved, "reserved"))
		}
		for _, past := range s.store.past() {
			s.say("history %s", past)
		}
	case "reopen":
		s.report(s.c.Close(context.Background()))
		left := s.c.Brief()
		if s.start(Config{Saved: s.store.load(), Carried: &left}); s.c.Brief() != left && !left.Editing {
			s.t.Errorf("put down as %+v, and reopened as %+v", left, s.c.Brief())
		}
	case "crash":
		old := s.c
		old.mu.Lock()
		old.closed = true
		old.mu.Unlock()
		old.end()
		delivered := l.take("delivered")
		s.start(Config{
			Saved: s.store.load(), Unfinished: l.take("unfinished") != "", Modes: Modes{Steer: Mode(l.take("defaultSteer"))},
			Delivered: func(id string) bool { return id == delivered },
		})
	default:
		s.request(l)
	}
}

// request sends the line over the wire, as an operation of that type.
func (s *stage) request(l line) {
	s.requests++
	id, revision := l.take("as"), l.take("revision")
	request := map[string]any{"version": Version, "requestId": cmp.Or(id, fmt.Sprint("r", s.requests))}
	if revision != "" {
		request["expectedRevision"] = json.Number(revision)
	}
	if l.verb == OpEditPatch {
		l.args = map[string]any{"patch": l.args}
	}
	l.args["type"], request["operation"] = l.verb, l.args
	data, _ := json.Marshal(request)
	r, err := ParseRequest(data)
	if err != nil {
		s.report(err)
		return
	}
	reply := s.c.Do(context.Background(), r)
	synctest.Wait()
	if s.report(reply.Err()); id != "" || revision != "" {
		s.say("reply: ok=%t rowId=%q revision=%d", reply.OK, reply.RowID, reply.Snapshot.Revision)
	}
}
