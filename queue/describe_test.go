package queue

import (
	"fmt"
	"slices"
	"strings"
)

var pixel = Image{Type: "image", Data: "cGl4ZWw=", MimeType: "image/png"}

func mark(on bool, name string) string {
	if on {
		return " " + name
	}
	return ""
}

func describeRow(row Row) string {
	switchedLane := (row.Lane == Steer) != strings.HasPrefix(row.ID, "steer")
	return fmt.Sprintf("%s %q", row.ID, row.Text) + mark(switchedLane, "in "+string(row.Lane)) +
		mark(len(row.Images) > 0, fmt.Sprintf("+%d image", len(row.Images))) + mark(row.Paused, "held")
}

// describe renders a snapshot in the notation of the scenario files.
func describe(s Snapshot) string {
	var rows []string
	for _, row := range s.Rows {
		inFlight := s.InFlight != nil && slices.Contains(s.InFlight.RowIDs, row.ID)
		rows = append(rows, describeRow(row)+mark(inFlight, "in-flight")+mark(slices.Contains(s.UncertainRowIDs, row.ID), "uncertain"))
	}
	text := "[" + strings.Join(rows, ", ") + "]" + mark(s.Modes.Steer == All, "steer=all") + mark(s.Modes.FollowUp == All, "followUp=all") +
		mark(s.ErrorHold, "error-hold") + mark(s.GracefulPausePending, "pausing") + mark(s.Compaction != "", "compacting")
	if s.Editing != nil {
		var drafts []string
		for _, d := range s.Editing.Rows {
			drafts = append(drafts, describeRow(d.Row)+mark(d.Removed, "removed")+mark(d.ID == s.Editing.SelectedID, "selected"))
		}
		text += "\ndraft [" + strings.Join(drafts, ", ") + "]"
	}
	if s.Paused {
		text += fmt.Sprintf("\npaused (%s): %s", s.PauseCause, s.PauseReason)
	}
	return text
}
