package cli

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/pier/pier/internal/pi/install"
)

// version returns the version that the Go tool recorded in this binary: the
// tag or else the commit that it was built from.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

type versionCommand struct{}

func (versionCommand) Run(_ context.Context, con *console) error {
	_, err := fmt.Fprintf(con.out, "pier %s (%s, %s/%s), for pi %s and later\n",
		version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, install.PinnedVersion)
	return err
}
