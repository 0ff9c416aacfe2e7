package pi_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/testkit/pitest"
)

// fileCall allows a file tool with its path pinned, as the gate does, and returns the result.
func (s *session) fileCall(tool, path string) string {
	s.send(pi.Prompt, fmt.Sprintf(`!tool %s {"path": "x", "content": "canary\n", "edits": [{"oldText": "canary", "newText": "edited"}]}`, tool))
	s.hook(pi.HookToolCall).Allow(pi.Permit{Pinned: json.RawMessage(fmt.Sprintf(`{"path": %q}`, path))})
	s.settle()
	requests := s.requests()
	results := requests[len(requests)-1].Texts("tool")
	return results[len(results)-1]
}

func TestFileToolsFollowNoLinkThatCameAfterTheVerdict(t *testing.T) {
	play(t, []scenario{{name: "read, edit and write", run: func(s *session) {
		dir, err := filepath.EvalSymlinks(s.t.TempDir())
		s.must(err)
		const secret = "canary of a secret"
		pitest.WriteFile(s.t, dir+"/hidden/file", secret)
		s.must(os.Symlink("hidden", dir+"/folder"))
		s.must(os.Symlink("hidden/file", dir+"/file"))
		for _, path := range []string{dir + "/file", dir + "/folder/file", dir + "/folder/new/file"} {
			for _, tool := range []string{"read", "edit", "write"} {
				if got := s.fileCall(tool, path); strings.Contains(got, secret) || strings.Contains(got, "Successfully") || !strings.Contains(got, dir) {
					s.t.Errorf("%s %s: %s", tool, path, got)
				}
			}
		}
		entries, _ := os.ReadDir(dir + "/hidden")
		if text, _ := os.ReadFile(dir + "/hidden/file"); string(text) != secret || len(entries) != 1 {
			s.t.Errorf("behind the links are %v, with %q", entries, text)
		}

		plain := dir + "/new/folders/file"
		s.fileCall("write", plain)
		s.fileCall("edit", plain)
		if got := s.fileCall("read", plain); strings.TrimSpace(got) != "edited" {
			s.t.Errorf("a path without links gave %q", got)
		}
	}}})
}
