package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestSeatbeltSaysWhatTheWallsSay(t *testing.T) {
	const odd = `/home/w") (allow default) ("`
	walls := Walls{Sockets: []string{"/run/db"}, Closed: []uint16{3141}, Paths: map[string]Access{
		"/": Read, "/home": Read, "/home/" + Dotfiles: Hidden, "/home/.!": Read, "/home/.npm": Write,
		odd: Write, odd + "/.git/hooks": Read,
	}}
	args := seatbelt(walls, "/home/.bin/pier")
	profile := args[slices.Index(args, "-p")+1]
	if strings.Contains(profile, "/home") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Fatal(profile)
	}
	// allowed follows the last rule that matches, as Seatbelt does.
	allowed := func(operation, path string) (verdict bool) {
		for _, rule := range regexp.MustCompile(`\((allow|deny) (.*) \((\w+) \(param "(\w+)"`).FindAllStringSubmatch(profile, -1) {
			_, value, _ := strings.Cut(args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, rule[4]+"=") })], "=")
			below := map[string]bool{"prefix": strings.HasPrefix(path, value), "subpath": strings.HasPrefix(path, strings.TrimSuffix(value, "/")+"/")}
			if slices.Contains(strings.Fields(rule[2]), operation) && (path == value || below[rule[3]]) {
				verdict = rule[1] == "allow"
			}
		}
		return verdict
	}
	for _, path := range []string{"/etc/hosts", "/home/notes", "/home/.ssh/id", "/home/.!", "/home/.npm/x", "/home/.npmrc", odd + "/a", odd + "/.git/index", odd + "/.git/hooks/x"} {
		if reads, writes := allowed("file-read-data", path), allowed("file-write*", path); reads != (walls.At(path) >= Read) || writes != (walls.At(path) == Write) {
			t.Errorf("%s: reads %t, writes %t", path, reads, writes)
		}
	}
	if !strings.Contains(profile, `(deny network-outbound (remote tcp "localhost:3141"))`) {
		t.Error("a closed port is open")
	}
	if allowed("file-write*", odd+"/.git") {
		t.Error("a folder can be moved with what it shields")
	}
	if !allowed("network-outbound", "/run/db/socket") || allowed("network-outbound", "/run/docker.sock") || !allowed("file-read-data", "/home/.bin/pier") {
		t.Error(profile)
	}
}
