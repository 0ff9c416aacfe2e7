package acp

import (
	"cmp"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/internal/util/clip"
)

// maxPlan bounds an update, which has to repeat the whole plan.
const maxPlan = 50

// plan shows the queue: the row under way, if there is one, and those that wait. With none waiting it is empty.
func plan(doing string, queue client.Control) []sdk.PlanEntry {
	entries, waiting := []sdk.PlanEntry{}, 0
	add := func(status sdk.PlanEntryStatus, text string) {
		entries = append(entries, sdk.PlanEntry{Content: cmp.Or(clip.Line(text, titleLength), "(an image)"), Status: status, Priority: sdk.PlanEntryPriorityMedium})
	}
	for row, text := range gist.Rows(&queue) {
		if row.InFlight {
			doing = text
		} else if waiting++; waiting <= maxPlan {
			add(sdk.PlanEntryStatusPending, text)
		}
	}
	if waiting > maxPlan {
		add(sdk.PlanEntryStatusPending, fmt.Sprintf("%d more", waiting-maxPlan))
	}
	if waiting > 0 && doing != "" {
		add(sdk.PlanEntryStatusInProgress, doing)
		last := len(entries) - 1
		return append(entries[last:], entries[:last]...)
	}
	return entries
}

func (s *session) showPlan() {
	doing := s.teller.doing
	if s.atRest(s.state) {
		doing = ""
	}
	entries := plan(doing, s.queue)
	if !slices.EqualFunc(entries, s.shown.plan, func(a, b sdk.PlanEntry) bool { return a.Content == b.Content && a.Status == b.Status }) {
		s.shown.plan = entries
		s.send(sdk.SessionUpdate{Plan: &sdk.SessionUpdatePlan{Entries: entries}})
	}
}
