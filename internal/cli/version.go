package cli

import "runtime/debug"

// version returns the version that the Go tool recorded in this binary.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}
