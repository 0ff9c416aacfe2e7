package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltBase refuses all that it does not name. Among the services, those that would start
// a program outside (launchd's jobs, Launch Services, Apple events) and the keychain's are left out.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* mach-priv-task-port (target same-sandbox))
(allow sysctl-read ipc-posix* ipc-sysv* pseudo-tty system-socket iokit-get-properties)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.fonts")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow file-read-metadata)
`

// seatbeltEnd comes last, so that it holds under hidden paths too.
const seatbeltEnd = `(allow file-read-data (vnode-type DIRECTORY))
(allow file-read-data file-write-data file-ioctl (subpath "/dev/fd") (literal "/dev/dtracehelper") (regex #"^/dev/ttys[0-9]+$"))
`

// The same operations are named in each, as a rule for one of them beats a later rule for its class.
const (
	seatbeltReads  = "file-read-data file-read-xattr file-map-executable"
	seatbeltWrites = "file-write* file-ioctl network-bind network-outbound"
)

// seatbelt returns the arguments that confine, on macOS, the command that follows them.
// Paths are passed as parameters, so that none can be taken for part of the profile.
func seatbelt(walls Walls, programs ...string) []string {
	args, profile := []string{"/usr/bin/sandbox-exec"}, []byte(seatbeltBase)
	add := func(verdict, operations, filter, path string) {
		name := fmt.Sprint("P", len(args)/2)
		args = append(args, "-D", name+"="+path)
		profile = fmt.Appendf(profile, "(%s %s (%s (param %q)))\n", verdict, operations, filter, name)
	}
	verdicts := map[bool]string{true: "allow", false: "deny"}
	// The last rule that matches decides, so the more exact come later.
	paths := slices.SortedFunc(maps.Keys(walls.Paths), func(a, b string) int {
		return cmp.Or(exactness(a)-exactness(b), cmp.Compare(a, b))
	})
	for _, path := range paths {
		access, filter := walls.Paths[path], "subpath"
		if filepath.Base(path) == Dotfiles {
			path, filter = strings.TrimSuffix(path, "*"), "prefix"
		}
		add(verdicts[access >= Read], seatbeltReads, filter, path)
		add(verdicts[access == Write], seatbeltWrites, filter, path)
	}
	// Rules go by name, so a folder must not be moved with what it shields.
	pinned := map[string]bool{}
	for _, path := range paths {
		for dir := filepath.Dir(path); walls.Paths[path] < Write && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if walls.At(dir) == Write && !pinned[dir] {
				pinned[dir] = true
				add("deny", "file-write*", "literal", dir)
			}
		}
	}
	for _, path := range walls.Sockets {
		add("allow", "network-outbound", "subpath", path)
	}
	for _, port := range walls.Closed {
		profile = fmt.Appendf(profile, "(deny network-outbound (remote tcp \"localhost:%d\"))\n", port)
	}
	for _, path := range programs {
		add("allow", seatbeltReads, "literal", path)
	}
	return append(args, "-p", string(profile)+seatbeltEnd, "--")
}

// exactness puts a folder's Dotfiles after the folder, and before any entry that is named.
func exactness(path string) int {
	steps := 2 * strings.Count(strings.TrimSuffix(path, "/"), "/")
	if filepath.Base(path) == Dotfiles {
		steps--
	}
	return steps
}
