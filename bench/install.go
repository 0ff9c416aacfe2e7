package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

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

// tools holds the path of pier, and the folders that its peers are installed in.
type tools struct{ pier, peer, sandboxes, editors string }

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
	if *binary != "" {
		t.pier, err = filepath.Abs(*binary)
	} else {
		err = execute("CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", t.pier, "./cmd/pier")
	}
	fetch := func(who subject, program, folder string, packages ...string) {
		wanted := slices.ContainsFunc(scenarios, func(s scenario) bool { return slices.Contains(s.subjects, who) })
		if _, missing := os.Stat(program); err == nil && missing != nil && wanted && (!*alone || who == piACP) { // pier's turn needs acpx too
			fmt.Fprintln(os.Stderr, "Installing", packages, "into", folder)
			err = execute(append([]string{
				"PATH=" + filepath.Dir(pi.Node) + ":" + os.Getenv("PATH"),
				"npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund",
			}, packages...)...)
		}
	}
	fetch(agegr, t.peerProgram(), t.peer, "@agegr/pi-web@"+peerVersion)
	fetch(srt, t.sandboxProgram(srt), t.sandboxes, "@openai/codex@"+codexVersion, "@anthropic-ai/sandbox-runtime@"+srtVersion)
	fetch(piACP, t.editorProgram("pi-acp"), t.editors, "pi-acp@"+piACPVersion, "acpx@"+acpxVersion)
	return t, err
}

func (t tools) peerProgram() string { return filepath.Join(t.peer, "node_modules", ".bin", "pi-web") }

func (t tools) sandboxProgram(who subject) string {
	return filepath.Join(t.sandboxes, "node_modules", ".bin", string(who))
}
