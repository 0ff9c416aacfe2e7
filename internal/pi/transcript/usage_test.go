package transcript

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const dollar = `"usage":{"totalTokens":10,"cost":{"total":1}}`

func copied(line string) string { return strings.Replace(line, "2027-01-02", "2026-12-31", 1) }

func TestScanSumsAFilesOwnEntries(t *testing.T) {
	path := write(t, head, copied(said("a", "", "assistant", "", dollar)), said("b", "a", "user", "hi", dollar),
		said("c", "b", "assistant", "", dollar, `"more":{"a":1,"usage":{"totalTokens":7}}`), said("d", "c", "toolResult", "", dollar), entry("usage", "e", "d", dollar),
		entry("compaction", "f", "e", dollar), entry("branch_summary", "g", "b", dollar), entry("custom", "h", "g", dollar),
		said("j", "h", "assistant", "", dollar), torn(said("i", "h", "assistant", "", dollar)))
	got := must(Scan(Folder{filepath.Dir(path), true}, func(string) bool { return false }))
	if len(got) != 1 || got[0].Usage != (Usage{6, 60}) {
		t.Errorf("got %+v", got)
	}
}

func TestChildrenAreCountedOnce(t *testing.T) {
	parent := write(t, head)
	folder := strings.TrimSuffix(parent, ".jsonl")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	child := filepath.Join(folder, "child.jsonl")
	var position Children
	expect := func(when string, dollars int64) {
		t.Helper()
		_, first := position.Count(parent)
		next, again := position.Count(parent)
		if position = next; first != again || first != (Usage{float64(dollars), 10 * dollars}) {
			t.Errorf("%s: got %v, then %v", when, first, again)
		}
	}
	add(t, child, head, copied(said("a", "", "assistant", strings.Repeat("long ", 999), dollar)))
	expect("forked", 0)
	reply := said("b", "", "assistant", "", dollar)
	if err := os.WriteFile(child, []byte(head+reply+reply[:40]), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("rewritten", 1)
	add(t, child, strings.TrimSuffix(reply[40:], "\n"))
	expect("a line completed", 1)
	add(t, child, "\n", reply)
	expect("grown", 1)
	result := func(file string) string {
		return said("r", "", "toolResult", "", dollar, `"details":{"results":[{"sessionFile":`+quote(file)+`,"usage":{"input":4,"output":6,"cost":1}}]}`)
	}
	add(t, parent, result(child), result("/elsewhere/child.jsonl"))
	expect("repeated by the parent", -1)
	expect("at rest", 0)
}
