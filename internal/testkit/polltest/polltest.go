// Package polltest lets a test wait for what sends no signal, such as the end
// of a process, a screen or a row in another program's database.
package polltest

import (
	"errors"
	"testing"
	"time"
)

const (
	patience = 2 * time.Minute
	// The pace slackens, so that a long wait leaves the cores to what it waits for.
	quickest = time.Millisecond
	slowest  = 50 * time.Millisecond
)

// Until returns once a condition is met.
func Until(t testing.TB, what string, met func() bool) {
	t.Helper()
	UntilNil(t, func() error {
		if met() {
			return nil
		}
		return errors.New(what)
	})
}

// UntilNil repeats an attempt until it succeeds. It gives up with the last
// error after two minutes, or once the test has failed.
func UntilNil(t testing.TB, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pace := quickest; ; pace = min(2*pace, slowest) {
		err := attempt()
		if err == nil {
			return
		}
		if t.Failed() || time.Now().After(deadline) {
			t.Fatal("gave up waiting:", err)
		}
		time.Sleep(pace)
	}
}
