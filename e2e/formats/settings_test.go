package formats

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/config"
)

// No route shows the settings, and a server would call their webhook. So this test reads them itself.
func TestSettingsOfFormat1KeepTheirValues(t *testing.T) {
	source, err := config.Open(filepath.Join("testdata", "1", "config.json"))
	check(t, err)
	read, err := json.Marshal(source.Get())
	check(t, err)
	written, err := hujson.Standardize([]byte(fixture(t, "config.json")))
	check(t, err)
	expectKept(t, "settings", gjson.ParseBytes(written), gjson.ParseBytes(read))
}
