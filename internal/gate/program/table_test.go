package program

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTablesNameOnlyWhatExists(t *testing.T) {
	all, err := parseTables(tables)
	if err != nil {
		t.Fatal(err)
	}
	var check func(map[string]*spec)
	check = func(specs map[string]*spec) {
		for name, s := range specs {
			for _, r := range s.rules {
				if r.handler != "" && handler(r.handler) == nil || r.prints != "" && printers[r.prints] == nil {
					t.Errorf("%s: no handler %q or no printer %q", name, r.handler, r.prints)
				}
			}
			check(s.subs)
		}
	}
	check(all)
	t.Logf("%d programs", len(all))
}

func TestFaultsInATableAreNamed(t *testing.T) {
	for table, want := range map[string]string{
		"reads:":           "outside any section",
		"[a]\n[b a]":       "a is listed twice",
		"[> a]":            "no section above it",
		"[a]\nexplodes:":   "explodes is not an outcome",
		"[a]\nreads skim:": `"skim" is not a role`,
		"[a]\n-o: scrawl":  `"scrawl" is not a role`,
	} {
		_, err := parseTables(fstest.MapFS{"tables/a.txt": {Data: []byte(table)}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", table, err, want)
		}
	}
}

// BenchmarkParseTables measures what the first verdict of a process pays.
func BenchmarkParseTables(b *testing.B) {
	for b.Loop() {
		if _, err := parseTables(tables); err != nil {
			b.Fatal(err)
		}
	}
}
