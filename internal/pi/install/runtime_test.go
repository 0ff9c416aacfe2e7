package install_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/testkit/pitest"
)

// Stand-ins for the programs of a machine. The real installers run whenever pitest's cache is empty.
const (
	nodeScript = "#!/usr/bin/env node\n"
	wrapper    = "#!/bin/sh\n"
	oldNode    = "#!/bin/sh\necho v22.9.0"
	goodNode   = "#!/bin/sh\necho v22.19.0"
	npm        = "#!/bin/sh\nPATH=/bin:/usr/bin; echo \"$@\" >>../calls; test -f package-lock.json &&" +
		" mkdir -p node_modules/.bin && cp \"$0\" node_modules/.bin/pi"
	conda = "#!/bin/sh\nPATH=/bin:/usr/bin; mkdir -p \"$5/bin\" && cp \"$0\" \"$5/bin/node\" && cp \"${0%/*}/its-npm\" \"$5/bin/npm\""
)

// machine returns a setup whose PATH is dir/a and dir/b.
func machine(t *testing.T, programs map[string]string) (setup install.Setup, dir string) {
	dir = t.TempDir()
	for name, content := range programs {
		pitest.WriteFile(t, filepath.Join(dir, name), content)
	}
	return install.Setup{CacheDir: dir + "/cache", Environ: []string{"PATH=" + dir + "/a:" + dir + "/b"}}, dir
}

// These tests are not parallel: a fork elsewhere would hold their scripts open for writing.
func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		programs              map[string]string
		choice, pi, node, err string
	}{
		"pi on PATH, past an old Node": {
			programs: map[string]string{"a/pi": nodeScript, "a/node": oldNode, "b/node": goodNode}, pi: "a/pi", node: "b/node",
		},
		"the choice, with the Node beside it": {
			programs: map[string]string{"a/pi": nodeScript, "a/node": goodNode, "c/pi": nodeScript, "c/node": goodNode},
			choice:   "DIR/c/pi", pi: "c/pi", node: "c/node",
		},
		"a wrapper needs no Node": {programs: map[string]string{"b/mine": wrapper}, choice: "mine", pi: "b/mine"},
		"the pinned pi":           {programs: map[string]string{"a/node": goodNode, "b/npm": npm}, pi: "cache/pi-1.11.0", node: "a/node"},
		"conda-forge's Node": {
			programs: map[string]string{"a/node": oldNode, "a/mamba": conda, "a/its-npm": npm},
			pi:       "cache/pi-1.11.0", node: "cache/node/bin/node",
		},
		"a missing choice":   {programs: map[string]string{"a/pi": wrapper}, choice: "DIR/none", err: "none is not a program"},
		"a choice not found": {choice: "none", err: "--pi none is not on PATH"},
		"no Node to be had":  {programs: map[string]string{"a/node": oldNode}, err: "pi needs Node 22.19 or later"},
		"no npm":             {programs: map[string]string{"a/node": goodNode}, err: "npm is not on PATH"},
	} {
		t.Run(name, func(t *testing.T) {
			setup, dir := machine(t, c.programs)
			setup.Pi = strings.Replace(c.choice, "DIR", dir, 1)
			r, err := setup.Find(t.Context())
			if err != nil || c.err != "" {
				if c.err == "" || err == nil || !strings.Contains(err.Error(), c.err) {
					t.Fatalf("error = %v, want %q", err, c.err)
				}
				return
			}
			if !strings.HasPrefix(r.Pi, dir+"/"+c.pi) || strings.TrimPrefix(r.Node, dir+"/") != c.node {
				t.Errorf("runtime = %+v", r)
			}
		})
	}
}

func TestAnInstallationIsRetriedAndThenMadeOnce(t *testing.T) {
	setup, dir := machine(t, map[string]string{"a/node": goodNode, "a/npm": npm + "; echo the network is down; exit 1"})
	if _, err := setup.Pinned(t.Context()); err == nil || !strings.Contains(err.Error(), "the network is down") {
		t.Fatalf("error = %v", err)
	}
	pitest.WriteFile(t, dir+"/a/npm", npm)
	var piers sync.WaitGroup
	for range 4 {
		piers.Go(func() {
			if r, err := setup.Pinned(t.Context()); err != nil || !r.Pinned {
				t.Errorf("%+v, %v", r, err)
			}
		})
	}
	piers.Wait()
	if calls, _ := os.ReadFile(dir + "/cache/calls"); strings.Count(string(calls), "ci --ignore-scripts") != 2 {
		t.Errorf("npm was run as:\n%s", calls)
	}
}

func TestPiGetsNoneOfPiersSecrets(t *testing.T) {
	cmd := install.Runtime{Pi: "/pi"}.Command([]string{"PIER_TOKEN=secret", "PIER_DB=postgres://u:secret@h", "A=1"})
	if !slices.Equal(cmd.Env, []string{"A=1"}) {
		t.Errorf("environment = %q", cmd.Env)
	}
}
