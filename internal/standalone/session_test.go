package standalone

import (
	"os"
	"reflect"
	"testing"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/gate"
)

func TestOnlyAChoiceLoosensAResumedSessionAndNoneLeavesPlanMode(t *testing.T) {
	type state = approval.State
	planning := state{Mode: gate.Plan, BeforePlan: gate.Ask}
	for name, c := range map[string]struct {
		saved, from, want state
		chosen            gate.Mode
	}{
		"new":                       {want: state{Mode: gate.Auto}},
		"new, with a choice":        {chosen: gate.Open, want: state{Mode: gate.Open}},
		"was looser":                {saved: state{Mode: gate.Open}, want: state{Mode: gate.Auto}},
		"was stricter":              {saved: state{Mode: gate.Ask, Grants: []string{"a"}}, want: state{Mode: gate.Ask, Grants: []string{"a"}}},
		"was stricter, with choice": {saved: state{Mode: gate.Ask}, chosen: gate.Auto, want: state{Mode: gate.Auto}},
		"was planning":              {saved: planning, want: planning},
		"was planning, with choice": {saved: planning, chosen: gate.Open, want: state{Mode: gate.Plan, BeforePlan: gate.Open}},
		"switched while planning":   {from: planning, saved: state{Mode: gate.Auto}, chosen: gate.Open, want: planning},
		"switched with grants":      {from: state{Mode: gate.Ask, Grants: []string{"a"}}, want: state{Mode: gate.Ask}},
	} {
		if got := resume(c.saved, c.from, c.chosen, gate.Auto); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestJournalOutlastsACutLineAndStaysInItsFolder(t *testing.T) {
	dir := t.TempDir()
	j := findJournal(dir, "../a")
	for _, err := range []error{
		os.WriteFile(j.path(journalSuffix), []byte(`{"state":{"mode":"ask"}}`+"\n"+`{"state":{"mode":"op`), 0o600),
		j.save(approval.State{Mode: gate.Plan}),
		j.record(approval.Decision{}),
		j.extend("b"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	later := findJournal(dir, "b")
	files, _ := os.ReadDir(dir)
	if state, err := later.state(); err != nil || state.Mode != gate.Plan || later.id != "../a" || len(files) != 2 {
		t.Errorf("%s is in %+v (%v), beside %v", later.id, state, err, files)
	}
}
