package pi

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
)

// BridgeDigest changes whenever the bridge does.
func BridgeDigest() string {
	hash := sha256.New()
	names, _ := fs.Glob(bridgeFiles, "bridge/*") // the pattern is valid
	for _, name := range names {
		content, _ := bridgeFiles.ReadFile(name) // it is embedded
		fmt.Fprintf(hash, "%s %d %s", name, len(content), content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
