package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Strength is what the sandbox holds on this machine.
type Strength struct {
	// Problem says why it holds nothing. It is empty if the sandbox works.
	Problem string
	// By names the means, as in "Landlock ABI 6 and seccomp".
	By string
	// Gaps name, each in a few words, what it cannot stop here although it can elsewhere.
	Gaps []string
}

// Holds reports whether commands can be confined.
func (s Strength) Holds() bool { return s.Problem == "" }

// LatestABI is the latest version of Landlock to use. A test lowers it before the first command, to stand for an older kernel.
var LatestABI = math.MaxInt

// Probe proves, once for each process, that a write outside the walls fails and one inside works.
var Probe = func() Strength {
	m, err := proven()
	if err != nil {
		return Strength{Problem: err.Error()}
	}
	return m.strength()
}

var proven = sync.OnceValues(func() (means, error) { return strongest(candidates()) })

// strongest returns the first means that work.
func strongest(candidates []means) (m means, err error) {
	for _, m = range candidates {
		if err = try(m); err == nil {
			break
		}
	}
	return m, err
}

func try(m means) error {
	dir, err := os.MkdirTemp("", "probe")
	if err == nil {
		defer os.RemoveAll(dir)
		dir, err = filepath.EvalSymlinks(dir)
	}
	inside := filepath.Join(dir, "inside")
	if err == nil {
		err = os.Mkdir(inside, 0o700)
	}
	if err != nil {
		return err
	}
	w, err := startWarden(newMark(), &Walls{Paths: map[string]Access{"/": Read, "/dev/null": Write, inside: Write}}, m)
	if err != nil {
		return err
	}
	defer w.dismiss()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var said bytes.Buffer
	status, err := w.run(ctx, Command{Args: []string{"/bin/sh", "-c", "(: > ../outside); : > written"}, Dir: inside, Output: &said})
	if _, escaped := os.Stat(filepath.Join(dir, "outside")); escaped == nil {
		return errors.New("a confined command could write outside its walls")
	}
	if err == nil && status != 0 {
		err = fmt.Errorf("an ordinary command fails in it: %s", bytes.TrimSpace(said.Bytes()))
	}
	return err
}
