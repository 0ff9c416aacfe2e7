package cache_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/internal/session/cache"
)

var (
	errUnknown = errors.New("no such value")
	errLeft    = errors.New("the value left")
)

// newCache numbers its values. Each leaves after a minute without use, and takes a minute over that.
func newCache() *cache.Cache[int] {
	opened := 0
	open := func(id string) (int, error) {
		if id == "unknown" {
			return 0, errUnknown
		}
		opened++
		return opened, nil
	}
	return cache.New(open, func(entry *cache.Entry[int]) error {
		for !entry.EndIfUnused(time.Minute, func() bool { return true }) {
			select {
			case <-entry.Closing():
				entry.End()
			case <-time.After(time.Second):
			}
		}
		<-time.After(time.Minute)
		return errLeft
	})
}

func TestAValueStaysWhileUsedAndIsNeverThereTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache()
		use := func(after time.Duration, want int) (release func()) {
			t.Helper()
			<-time.After(after)
			value, release, err := c.Use(t.Context(), "a")
			if err != nil || value != want || len(c.All()) != 1 {
				t.Errorf("got value %d of %v and %v, want only %d", value, c.All(), err, want)
			}
			return release
		}
		release := use(0, 1)
		use(time.Hour, 1)()
		release()
		use(59*time.Second, 1)()

		<-time.After(90 * time.Second)
		if _, ok := c.Present("a"); ok {
			t.Error("a value that is leaving counts as present")
		}
		use(0, 2)

		if _, _, err := c.Use(t.Context(), "unknown"); !errors.Is(err, errUnknown) {
			t.Errorf("an unknown id: %v", err)
		}
		if err := c.Close(t.Context()); !errors.Is(err, errLeft) || len(c.All()) > 0 {
			t.Errorf("Close gave %v and left %v", err, c.All())
		}
		if _, _, err := c.Use(t.Context(), "a"); !errors.Is(err, cache.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}
