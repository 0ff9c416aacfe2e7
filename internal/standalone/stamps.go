package standalone

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/pier/pier/internal/transcript"
)

// stamps gives the driver its receipts when pi, not pier, chooses the session
// file. pi creates that file with the first message, or under --no-session
// never: then a message counts as stored once it is in the conversation.
type stamps struct {
	mu      sync.Mutex
	file    string
	tail    *transcript.Tail // nil until the file exists
	entered []string
	// behind means that the file may hold stamps from before the tail's start.
	behind bool
}

// follow turns to another session file.
func (s *stamps) follow(file string) {
	_ = s.Close() // it was only read
	s.mu.Lock()
	defer s.mu.Unlock()
	s.file = file
	var err error
	s.tail, err = transcript.Follow(file)
	s.behind = err != nil // Read tries again, and reports what lasts
}

// enter notes the stamp of a message that has joined the conversation.
func (s *stamps) enter(stamp string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == "" && stamp != "" {
		s.entered = append(s.entered, stamp)
	}
}

// Read never reports a second writer, because here the client may branch the
// conversation itself.
func (s *stamps) Read() (found []string, forked bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.file == "":
		found, s.entered = s.entered, nil
	case s.behind:
		found, err = s.catchUp()
	default:
		found, _, err = s.tail.Read()
	}
	return found, false, err
}

func (s *stamps) catchUp() (_ []string, err error) {
	if s.tail == nil {
		if s.tail, err = transcript.Follow(s.file); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	all, err := transcript.Stamps(s.file)
	s.behind = err != nil
	return slices.Collect(maps.Keys(all)), err
}

func (s *stamps) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tail == nil {
		return nil
	}
	return s.tail.Sync()
}

func (s *stamps) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tail == nil {
		return nil
	}
	err := s.tail.Close()
	s.tail, s.behind = nil, true
	return err
}
