package run

import (
	"os"
	"regexp"
	"testing"

	"github.com/pier/pier/queue"
)

// The referee sees only the state's pauses. This covers the loop's too.
func TestEveryPauseHasWording(t *testing.T) {
	source, err := os.ReadFile("pauses.go")
	codes := regexp.MustCompile(`(?:Code|Advice): "([^"]*)"`).FindAllStringSubmatch(string(source), -1)
	if len(codes) == 0 {
		t.Fatalf("no pauses found: %v", err)
	}
	for _, code := range codes {
		if Wording[code[1]] == "" && queue.OwnWording()[code[1]] == "" {
			t.Errorf("%s has no wording", code[0])
		}
	}
}
