package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/testkit/pitest"
)

const (
	peerVersion  = "0.9.3"
	codexVersion = "0.169"
	srtVersion   = "0.0.83"
	piACPVersion = "0.0.34"
	acpxVersion  = "0.19.1"
)

var popularPackages = []string{"pi-subagents@0.88.1", "pi-web-access@0.28.0", "pi-mcp-adapter@2.36.0", "@aliou/pi-processes@0.12.0"}

// tools holds the path of pier, and the folders that its peers and pi's packages are installed in.
type tools struct{ pier, peer, sandboxes, editors, packages string }

func installTools(ctx context.Context, scenarios []scenario) (tools, error) {
	pi, err := pitest.Install(ctx, install.PinnedVersion)
	if err != nil {
		return tools{}, err
	}
	cache, err := pitest.CacheDir()
	if err != nil {
		return tools{}, err
	}
	execute := func(args ...string) error {
		cmd := exec.CommandContext(ctx, "env", args...)
		cmd.Dir = filepath.Dir(cache)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", args[1], err, output)
		}
		return nil
	}
	t := tools{pier: filepath.Join(cache, "bin", "pier-release"), peer: filepath.Join(cache, "pi-web-"+peerVersion)}
	t.sandboxes = filepath.Join(cache, "sandboxes-"+codexVersion+"-"+srtVersion)
	t.editors = filepath.Join(cache, "pi-acp-"+piACPVersion+"-"+acpxVersion)
	t.packages = filepath.Join(cache, "popular-packages")
	if *binary != "" {
		t.pier, err = filepath.Abs(*binary)
	} else {
		err = execute("CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", t.pier, "./cmd/pier")
	}
	wanted := func(name string) bool {
		return slices.ContainsFunc(scenarios, func(s scenario) bool { return s.name == name })
	}
	compared := func(who subject) bool {
		return !*alone && slices.ContainsFunc(scenarios, func(s scenario) bool { return slices.Contains(s.subjects, who) })
	}
	fetch := func(needed bool, path, folder string, packages ...string) {
		if _, missing := os.Stat(path); err == nil && missing != nil && needed {
			fmt.Fprintln(os.Stderr, "Installing", packages, "into", folder)
			err = execute(append([]string{
				"PATH=" + filepath.Dir(pi.Node) + ":" + os.Getenv("PATH"),
				"npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund",
			}, packages...)...)
		}
	}
	fetch(compared(agegr), t.peerProgram(), t.peer, "@agegr/pi-web@"+peerVersion)
	fetch(compared(srt), t.sandboxProgram(srt), t.sandboxes, "@openai/codex@"+codexVersion, "@anthropic-ai/sandbox-runtime@"+srtVersion)
	fetch(wanted("acp"), t.editorProgram("pi-acp"), t.editors, "pi-acp@"+piACPVersion, "acpx@"+acpxVersion)
	// pi gives a package its own copy of itself, so the peers that they name are left out.
	fetch(wanted("packages"), t.packageDir(popularPackages[0]), t.packages, append([]string{"--legacy-peer-deps"}, popularPackages...)...)
	return t, err
}

// packageDir takes NAME@VERSION.
func (t tools) packageDir(spec string) string {
	return filepath.Join(t.packages, "node_modules", spec[:strings.LastIndex(spec, "@")])
}

func (t tools) peerProgram() string { return filepath.Join(t.peer, "node_modules", ".bin", "pi-web") }

func (t tools) sandboxProgram(who subject) string {
	return filepath.Join(t.sandboxes, "node_modules", ".bin", string(who))
}
