package store_test

import (
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store"
)

func TestWhatAReportAndTheInboxRead(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.own("parked", "aside", "done", "archived")
		for i, status := range []client.Status{client.StatusParked, client.StatusDone, client.StatusDone, client.StatusArchived} {
			s := session([]string{"parked", "aside", "done", "archived"}[i], 0)
			if s.Status, s.Aside = status, nil; i%2 == 1 {
				s.Aside = []client.Aside{{Task: "follow-up-1"}}
			}
			f.write(s.SessionID, store.Write{Session: &s})
		}
		equal(t, each(must(f.Unfinished(t.Context())), func(s store.Session) string { return s.SessionID }), []string{"parked", "aside"})

		open := []client.Dialog{{SessionID: "done", ID: "d", ExpiresAt: epoch}}
		f.write("done", store.Write{Dialogs: &open, Trace: []store.Verdict{
			verdict(1, "deny", false), verdict(2, "allow", false), verdict(3, "deny", true), verdict(4, "deny", false), verdict(5, "allow", false),
		}})
		equal(t, traceIDs(client.Trace{Entries: must(f.Denied(t.Context(), "done"))}), []string{"v1", "v3", "v4"})
		equal(t, must(f.Dialogs(t.Context(), "done")), open)
		equal(t, len(must(f.Dialogs(t.Context(), "aside"))), 0)
	})
}
