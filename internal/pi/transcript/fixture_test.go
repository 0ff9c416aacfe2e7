package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

const head = `{"type":"session","version":3,"id":"first","timestamp":"2027-01-01T00:00:00.000Z","cwd":"/project"}` + "\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quote(text string) string { return string(must(json.Marshal(text))) }

// entry returns a line as pi writes it, given the fields after the common ones.
func entry(kind, id, parent, rest string) string {
	if parent = quote(parent); parent == `""` {
		parent = "null"
	}
	return fmt.Sprintf(`{"type":%q,"id":%q,"parentId":%s,"timestamp":"2027-01-02T00:00:00.000Z",%s}`+"\n", kind, id, parent, rest)
}

func said(id, parent, role, text string, more ...string) string {
	fields := append([]string{fmt.Sprintf(`"role":%q,"content":[{"type":"text","text":%s}],"timestamp":1`, role, quote(text))}, more...)
	return entry("message", id, parent, `"message":{`+strings.Join(fields, ",")+`}`)
}

func stamped(id, parent, stamp string) string {
	return said(id, parent, "user", id, `"pierRow":`+quote(stamp))
}

func torn(line string) string { return line[:len(line)-2] }

func write(t testing.TB, lines ...string) string {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	add(t, path, lines...)
	return path
}

func add(t testing.TB, path string, lines ...string) {
	f := must(os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer f.Close()
	if _, err := f.WriteString(strings.Join(lines, "")); err != nil {
		t.Fatal(err)
	}
}

// readAll pages through a transcript.
func readAll(limit int, files ...string) (all []client.Message) {
	for before := ""; ; {
		page := must(NewReader().Page("s", files, before, limit))
		all = append(page.Messages, all...)
		if before = page.NextCursor; before == "" {
			return all
		}
	}
}

func ids(messages []client.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, m.ID)
	}
	return strings.Join(all, " ")
}
