package api

import (
	"bytes"
	"flag"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func TestTheCommittedDescriptionIsCurrent(t *testing.T) {
	const path = "../../docs/openapi.json"
	want, err := new(API).routes().description()
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale (%v): run go test ./internal/api -run Description -update", path, err)
	}
}

func BenchmarkRoutes(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		new(API).routes()
	}
}
