package cli_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/pier/pier/internal/testkit/pitest"
)

// One lookup of a method by a computed name, in any dependency, makes the linker
// keep them all. go build -ldflags=-dumpdep marks the culprit <ReflectMethod>.
func TestTheLinkerDropsUnusedMethods(t *testing.T) {
	binary, err := os.ReadFile(pitest.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	for method, used := range map[string]bool{"kong.(*Context).Apply": true, "kong.(*Kong).FatalIfErrorf": false} {
		if bytes.Contains(binary, []byte(method)) != used {
			t.Errorf("%s is used: %t, but the binary says otherwise", method, used)
		}
	}
}
