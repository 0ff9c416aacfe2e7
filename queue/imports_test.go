package queue

import (
	"os/exec"
	"strings"
	"testing"
)

// Another program must be able to use the queue without taking on pier's choices.
func TestImportsNothingOfPiSQLOrHTTP(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if .DepOnly}}{{.ImportPath}} {{.Standard}}{{end}}", ".").Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list: %q, %v", out, err)
	}
	banned := map[string]string{
		"database/sql/driver": "storage is the Persist port",
		"net":                 "transport is the host's",
		"os/exec":             "the agent is behind the Send and Command ports",
	}
	for line := range strings.Lines(string(out)) {
		path, standard, _ := strings.Cut(strings.TrimSpace(line), " ")
		if standard != "true" {
			t.Errorf("queue depends on %s: it may use only the standard library", path)
		} else if reason := banned[path]; reason != "" {
			t.Errorf("queue depends on %s: %s", path, reason)
		}
	}
}
