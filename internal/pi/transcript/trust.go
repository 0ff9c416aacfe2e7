package transcript

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
)

// Trusts reports whether pi's own list trusts a folder. The nearest entry at or above it decides.
func Trusts(piEnviron []string, folder string) bool {
	var decisions map[string]*bool
	data, _ := os.ReadFile(filepath.Join(AgentDir(piEnviron), "trust.json")) // without one, nothing is trusted
	dir, err := filepath.EvalSymlinks(folder)
	if err != nil || json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &decisions) != nil {
		return false
	}
	for last := ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if decision := decisions[dir]; decision != nil {
			return *decision
		}
	}
	return false
}
