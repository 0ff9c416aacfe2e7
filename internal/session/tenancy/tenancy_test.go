package tenancy_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/internal/session/tenancy"
)

var (
	errUnknown = errors.New("no such tenant")
	errLeft    = errors.New("the tenant left")
)

// newHouse numbers its tenants. Each leaves after a minute without use, and takes a minute over that.
func newHouse() *tenancy.House[int] {
	opened := 0
	open := func(id string) (int, error) {
		if id == "unknown" {
			return 0, errUnknown
		}
		opened++
		return opened, nil
	}
	return tenancy.New(open, func(stay *tenancy.Stay[int]) error {
		for !stay.EndIfUnused(time.Minute, func() bool { return true }) {
			select {
			case <-stay.Closing():
				stay.End()
			case <-time.After(time.Second):
			}
		}
		<-time.After(time.Minute)
		return errLeft
	})
}

func TestATenantStaysWhileUsedAndIsNeverThereTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		house := newHouse()
		use := func(after time.Duration, want int) (release func()) {
			t.Helper()
			<-time.After(after)
			tenant, release, err := house.Use(t.Context(), "a")
			if err != nil || tenant != want || len(house.All()) != 1 {
				t.Errorf("got tenant %d of %v and %v, want only %d", tenant, house.All(), err, want)
			}
			return release
		}
		release := use(0, 1)
		use(time.Hour, 1)()
		release()
		use(59*time.Second, 1)()

		<-time.After(90 * time.Second)
		if _, ok := house.Present("a"); ok {
			t.Error("a tenant that is leaving counts as present")
		}
		use(0, 2)

		if _, _, err := house.Use(t.Context(), "unknown"); !errors.Is(err, errUnknown) {
			t.Errorf("an unknown id: %v", err)
		}
		if err := house.Close(t.Context()); !errors.Is(err, errLeft) || len(house.All()) > 0 {
			t.Errorf("Close gave %v and left %v", err, house.All())
		}
		if _, _, err := house.Use(t.Context(), "a"); !errors.Is(err, tenancy.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}
