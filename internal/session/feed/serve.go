package feed

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"
)

const (
	// After a write a stream rests for about one frame of a display, so a burst
	// costs few writes while a lone change leaves at once.
	pace = 16 * time.Millisecond
	// Proxies close a connection that stays silent.
	heartbeat = 15 * time.Second
	// A client that takes no bytes for this long is dropped. It can resume.
	patience = 30 * time.Second
)

// Serve answers r with the feeds' frames as server-sent events, until ctx or
// one of the feeds ends. An event's id holds a position in every feed, so one
// Last-Event-ID resumes them all.
func Serve(ctx context.Context, w http.ResponseWriter, r *http.Request, feeds ...*Feed) {
	lastEventID := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("lastEventId"))
	wake := make(chan struct{}, 1)
	s := stream{out: newWire(w, r)}
	for _, f := range feeds {
		reader := f.join(lastEventID, wake)
		defer reader.leave()
		s.readers, s.marks = append(s.readers, reader), append(s.marks, reader.mark())
	}
	defer s.out.close()

	s.out.text("retry: 1000\n\n")
	silence := time.NewTicker(heartbeat)
	defer silence.Stop()
	for {
		last := ctx.Err() != nil // asked first, so that this round has all that came before
		more, ended := s.send()
		if s.out.flush() != nil || ended || last {
			return
		}
		if more {
			continue
		}
		select {
		case <-time.After(pace):
		case <-ctx.Done():
		}
		select {
		case <-wake:
		case <-silence.C:
			s.out.text(": alive\n\n")
		case <-ctx.Done():
		}
	}
}

// stream is one connection's view of its feeds.
type stream struct {
	out     *wire
	readers []*reader
	marks   []string // of the last event sent from each reader
	batch   []delivery
}

// send writes one batch from each feed.
func (s *stream) send() (more, ended bool) {
	for i, r := range s.readers {
		batch, waiting, over := r.take(s.batch)
		for _, d := range batch {
			s.marks[i] = d.mark
			s.out.text("id: ", strings.Join(s.marks, ","), "\n")
			s.out.event(d.event)
		}
		if mark := r.mark(); mark != s.marks[i] { // the position moved without an event
			s.marks[i] = mark
			s.out.text("id: ", strings.Join(s.marks, ","), "\n\n")
		}
		clear(batch)
		s.batch, more, ended = batch[:0], more || waiting, ended || over
	}
	return more, ended
}
