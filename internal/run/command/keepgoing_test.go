package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pier/pier/queue"
)

func TestKeepGoingIsSetOrRefused(t *testing.T) {
	row := queue.Command{Name: "keep-going", Scope: "pier"}
	if _, err := (Runner{}).Run(t.Context(), row); err == nil || !strings.Contains(err.Error(), "pier pi") {
		t.Errorf("without checkpoints: %v", err)
	}
	for args, want := range map[string]string{"": "true", "On": "true", "off": "false", "of": ""} {
		got := ""
		row.Args = args
		if _, err := (Runner{KeepGoing: func(on bool) { got = fmt.Sprint(on) }}).Run(t.Context(), row); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: set to %q, %v", args, got, err)
		}
	}
}
