package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDefaultsFollowXDG(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("PIER_CACHE_DIR", "")
	t.Setenv("XDG_DATA_HOME", "/data")
	t.Setenv("XDG_CACHE_HOME", "relative, and so ignored")
	if data, cache := Default(), Cache(); data != "/data/pier" || cache != "/home/u/.cache/pier" {
		t.Errorf("got %s and %s", data, cache)
	}
}

func acquire(t *testing.T, dir string) *Lock {
	t.Helper()
	lock, err := Acquire(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lock.Release() })
	if err := lock.Publish("http://127.0.0.1:1", "secret"); err != nil {
		t.Fatal(err)
	}
	return lock
}

func TestOneHolderAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "data")
	if _, err := Running(dir); !errors.Is(err, ErrNoServer) {
		t.Errorf("before: %v", err)
	}
	lock := acquire(t, dir)
	if got, err := Running(dir); err != nil || got != (Address{"http://127.0.0.1:1", "secret", os.Getpid()}) {
		t.Errorf("while held: %+v, %v", got, err)
	}
	_, err := Acquire(dir)
	if _, ok := errors.AsType[*InUseError](err); !ok || !strings.Contains(err.Error(), "http://127.0.0.1:1") || strings.Contains(err.Error(), "secret") {
		t.Errorf("a second holder got %v", err)
	}
	if err := lock.Release(); err != nil {
		t.Fatal(err)
	}
	if _, err := Running(dir); !errors.Is(err, ErrNoServer) {
		t.Errorf("after: %v", err)
	}
	acquire(t, dir)
}

func TestAKilledServersAddressIsNotUsed(t *testing.T) {
	dir := t.TempDir()
	if err := acquire(t, dir).file.Unlock(); err != nil { // all that the kernel does
		t.Fatal(err)
	}
	if _, err := Running(dir); !errors.Is(err, ErrNoServer) {
		t.Errorf("with nobody there: %v", err)
	}
	next, err := Acquire(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = next.Release() })
	if _, err := Running(dir); !errors.Is(err, ErrNoServer) {
		t.Errorf("while its successor starts: %v", err)
	}
}

func TestOnlyTheOwnerCanRead(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	acquire(t, dir)
	for _, path := range []string{dir, filepath.Join(dir, addressFile)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestASharedFolderIsLeftAsItIs(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, os.ModeSticky|0o777); err != nil {
		t.Fatal(err)
	}
	_, refusal := Acquire(dir)
	if info, err := os.Stat(dir); err != nil || refusal == nil || info.Mode().Perm() != 0o777 {
		t.Errorf("refused with %v, and left %v (%v)", refusal, info, err)
	}
}
