package plans

import (
	"slices"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestTheDemoShowsANight(t *testing.T) {
	t.Parallel()
	w, ctx := pitest.New(t), pitest.Context(t)
	servertest.Configure(t, w, `{"unattended": {"gateTimeoutMs": 100}}`)
	d := &asideDesk{Server: servertest.Spawn(t, w, "demo"), t: t}
	page, err := d.Sessions(ctx, client.SessionQuery{})
	if err != nil || len(page.Sessions) != 1 {
		t.Fatalf("the demo has %+v, %v", page, err)
	}
	d.id = page.Sessions[0].SessionID
	night := d.rest(client.StatusDone, 2)
	report, err := d.Report(ctx, d.id)
	d.check(err)
	want := []string{"done after 0 repairs", "set-aside after 1 repairs", "done after 1 repairs", "set-aside unchecked"}
	if got := outcomesOf(report); !slices.Equal(got, want) {
		t.Errorf("the report has %q, not %q", got, want)
	}

	_, err = d.Restore(ctx, d.id, night.Aside[0].Task, client.Restore{})
	d.check(err)
	d.rest(client.StatusDone, 1)
	_, err = d.Merge(ctx, d.id, client.Merge{})
	d.check(err)
	d.want("tail -n 3 '"+night.Worktree.Project+"/tides.csv'", "Saturday,10:02,4.5 Sunday,10:48,4.2 Solstice,11:30,4.9")
}
