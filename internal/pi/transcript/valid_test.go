package transcript

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIsJSONAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "plain text", "é", "\xff", `\n`, `\"`, `\\`, `\u00e9`, `\u0`, `\`, `"`, `","`, "\x00", "\x1f", " ", "!", "]"})
	rapid.Check(t, func(r *rapid.T) {
		text := `["` + strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(r, "pieces"), "") + `",1]`
		for end := range len(text) + 1 {
			if data := []byte(text[:end]); isJSON(data) != json.Valid(data) {
				r.Fatalf("%q", data)
			}
		}
	})
}
