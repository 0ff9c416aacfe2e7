package browse

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func at(dir string) Folder {
	return Folder{dir, func(path string) bool { return filepath.Base(path) == "token" }}
}

func TestWhatAPathLeadsTo(t *testing.T) {
	outer := t.TempDir()
	dir, alias := filepath.Join(outer, "project"), filepath.Join(outer, "alias")
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	link := func(name, target string) error { return os.Symlink(target, filepath.Join(dir, name)) }
	check(t, os.MkdirAll(filepath.Join(dir, "src"), 0o700), os.Symlink(dir, alias), write("../secret", "canary"),
		write("src/a.go", "a\xff"), write("blob", "a\x00"), write("gif.txt", "GIF89a"), write("x.svg", "<svg/>"),
		write("long", strings.Repeat("x", maxText+1)), write("tall", strings.Repeat("\n", maxLines+1)),
		link("in", "src"), link("up", ".."), link("far", filepath.Join(outer, "secret")), link("loop", "loop"),
		write("src/token", "canary"), link("notes", "in/token"), syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))

	for path, want := range map[string]string{
		"": ". folder", "src/../src/a.go": "src/a.go text a\uFFFD", "in/a.go": "in/a.go text a\uFFFD",
		dir + "/blob": "blob binary", alias + "/gif.txt": "gif.txt image", "x.svg": "x.svg text <svg/>",
		"long": "long large", "tall": "tall large", "pipe": "pipe pipe",
	} {
		file, err := at(alias).Read(path)
		if got := strings.TrimSpace(file.Path + " " + file.Kind + " " + file.Text); err != nil || got != want {
			t.Errorf("%q is %.50q (%v), want %q", path, got, err, want)
		}
	}
	for path, want := range map[string]error{
		"../secret": ErrOutside, "up/secret": ErrOutside, "far": ErrOutside, outer + "/secret": ErrOutside, dir + "-2/a": ErrOutside,
		spell(".") + string(rune(byteRunes+'.')) + "/secret": ErrOutside,
		"gone": ErrMissing, "blob/a": ErrMissing, "loop": ErrUnreadable, "a\x00b": ErrUnreadable, "src/token": ErrSecret, "notes": ErrSecret,
	} {
		_, reading := at(dir).Read(path)
		if _, opening := at(dir).Open(path); !errors.Is(reading, want) || !errors.Is(opening, want) {
			t.Errorf("%q: got %v and %v, want %v", path, reading, opening, want)
		}
	}
	for _, path := range []string{"pipe", "src"} {
		if _, err := at(dir).Open(path); !errors.Is(err, ErrIrregular) {
			t.Errorf("opening %s: %v", path, err)
		}
	}
	if file, err := at("/dev").Read("null"); err != nil || file.Kind != "device" {
		t.Errorf("a device: %+v, %v", file, err)
	}
	if top, _ := at(dir).Read("."); fmt.Sprint(top.Entries[:4]) != "[{in true true} {src true false} {blob false false} {far false true}]" {
		t.Errorf("the entries are %v", top.Entries)
	}
}

func TestEveryListedNameOpens(t *testing.T) {
	dir, names := t.TempDir(), []string{"a\nb", " ", "-%2e?#", `\`, "\uFFFD", "文"}
	if runtime.GOOS == "linux" { // macOS refuses these
		names = append(names, "caf\xe9", "caf\U0010FFE9")
	}
	for _, name := range names {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
	folder, err := at(dir).Read("")
	check(t, err)
	found := map[string]bool{}
	for _, entry := range folder.Entries {
		f, err := at(dir).Open(strings.ToValidUTF8(entry.Name, "?"))
		check(t, err)
		name, err := io.ReadAll(f)
		check(t, err, f.Close())
		found[string(name)] = true
	}
	if len(found) != len(names) {
		t.Errorf("of %q, these opened: %v", names, found)
	}
}

func TestABigFolderIsCut(t *testing.T) {
	dir := t.TempDir()
	first := filepath.Join(dir, "first")
	check(t, os.Mkdir(filepath.Join(dir, "z"), 0o700), os.WriteFile(first, nil, 0o600))
	for i := range maxEntries {
		check(t, os.Link(first, filepath.Join(dir, fmt.Sprint(i))))
	}
	folder, err := at(dir).Read("")
	if check(t, err); len(folder.Entries) != maxEntries || folder.Omitted != 2 || folder.Entries[0].Name != "z" {
		t.Errorf("%d entries from %v on, and %d omitted", len(folder.Entries), folder.Entries[0], folder.Omitted)
	}
}

func TestALinkThatComesAfterTheCheckShowsNoSecret(t *testing.T) {
	for swapped, target := range map[string]string{"open/key": "../closed/key", "open": "closed"} {
		dir := t.TempDir()
		for _, name := range []string{"open", "closed"} {
			check(t, os.Mkdir(filepath.Join(dir, name), 0o700), os.WriteFile(filepath.Join(dir, name, "key"), []byte(name), 0o600))
		}
		folder := Folder{dir, func(path string) bool {
			check(t, os.RemoveAll(filepath.Join(dir, swapped)), os.Symlink(target, filepath.Join(dir, swapped)))
			return strings.HasSuffix(path, "/closed/key")
		}}
		if file, err := folder.Read("open/key"); !errors.Is(err, ErrUnreadable) {
			t.Errorf("with %s swapped, got %q and %v", swapped, file.Text, err)
		}
	}
}
