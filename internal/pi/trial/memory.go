package trial

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/util/durable"
)

// A wrapper that was passed over gives no handshake that could show an upgrade. So it is asked again after this long.
const askAgain = time.Hour

// identity is the version of a pi, for as long as its files stay as they are.
type identity struct {
	// Version is empty for a wrapper that has not been asked.
	Version     string
	Files       []string
	Fingerprint string
	// Asked is when a wrapper gave the version. It is zero for a package.
	Asked time.Time
}

func newIdentity(version string, files ...string) identity {
	return identity{Version: version, Files: files, Fingerprint: fingerprint(files)}
}

func (i identity) isCurrent() bool  { return i.Fingerprint == fingerprint(i.Files) }
func (i identity) isDoubtful() bool { return !i.Asked.IsZero() && time.Since(i.Asked).Abs() > askAgain }

// fingerprint includes the version, as a package manager may give every release of a file the same time.
func fingerprint(files []string) string {
	var all strings.Builder
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(&all, file, info.Size(), info.ModTime().UnixNano(), install.Runtime{Pi: file}.Version())
		}
	}
	return all.String()
}

// memory is a folder with a verdict for each version that was tried, and the
// identity of each wrapper. What cannot be written there is found out again.
type memory string

func (m memory) file(kind string, key ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, key...))
	return filepath.Join(string(m), fmt.Sprintf("%s-%x", kind, sum[:8]))
}

// terms is all that a verdict depends on, other than pi.
var terms = sync.OnceValue(func() string {
	all := []string{pi.BridgeDigest(), extensionSource}
	for _, c := range checks {
		all = append(all, c.claim)
	}
	return strings.Join(all, "\n")
})

// verdict returns the objection to a version, which is empty if it is trusted.
func (m memory) verdict(version string) (objection string, settled bool) {
	switch {
	case version == "":
		return "", false
	case version == install.PinnedVersion:
		return "", true
	case !install.IsSupported(version):
		return "is too old", true
	}
	data, err := os.ReadFile(m.file("verdict", version, terms()))
	return string(data), err == nil
}

func (m memory) recordVerdict(version, objection string) {
	if version != "" {
		_ = store(m.file("verdict", version, terms()), []byte(objection))
	}
}

// identify finds a pi's version without starting it.
func (m memory) identify(r install.Runtime) identity {
	own := newIdentity(r.Version(), r.Pi)
	if own.Version != "" {
		return own
	}
	var wrapped identity
	data, _ := os.ReadFile(m.file("wrapper", r.Pi))
	if json.Unmarshal(data, &wrapped) != nil || !wrapped.isCurrent() {
		return own
	}
	return wrapped
}

func (m memory) recordWrapper(r install.Runtime, behind self) identity {
	known := newIdentity(behind.Version, append(behind.Files, r.Pi)...)
	known.Asked = time.Now()
	data, _ := json.Marshal(known) // plain data
	_ = store(m.file("wrapper", r.Pi), data)
	return known
}

func (m memory) forgetWrapper(r install.Runtime) { _ = os.Remove(m.file("wrapper", r.Pi)) }

// lock has only one of the piers that start together run the trial. Trials share nothing, so
// one that cannot have the lock in time goes on without it.
func (m memory) lock(ctx context.Context, r install.Runtime, patience time.Duration) (unlock func()) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(m.file("lock", r.Pi))
	if durable.MkdirAll(string(m)) == nil {
		_, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	return func() { _ = lock.Close() }
}

// store writes a file whole. A verdict that a crash had emptied would read as a pass.
func store(file string, content []byte) error {
	if err := durable.MkdirAll(filepath.Dir(file)); err != nil {
		return err
	}
	return durable.WriteFile(file, 0o600, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
