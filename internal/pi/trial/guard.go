package trial

import (
	"fmt"
	"os"
)

// ChangedStatus is the exit status of a pi that its guard has ended. Before a handshake, it means ErrChanged.
const ChangedStatus = 86

const guardSource = `import { VERSION } from "@earendil-works/pi-coding-agent";
export default () => {
  if (VERSION !== %q) process.exit(%d);
};
`

// Guard returns arguments for a pi that has the user's own input, and would read
// it before the handshake. A wrapper may turn to another pi though no known file
// has changed. With these, that pi exits while it loads its extensions.
func (c Choice) Guard() ([]string, error) {
	if c.Pinned || !c.isWrapper() {
		return nil, nil
	}
	source := fmt.Sprintf(guardSource, c.known.Version, ChangedStatus)
	file := c.memory().file("pier-version", source) + ".mjs"
	if _, err := os.Stat(file); err != nil {
		if err := store(file, []byte(source)); err != nil {
			return nil, fmt.Errorf("write the check of pi's version: %w", err)
		}
	}
	return []string{"-e", file}, nil
}
