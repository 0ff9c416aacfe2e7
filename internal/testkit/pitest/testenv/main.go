// Command testenv gives programs that are not written in Go what pitest gives tests.
//
//	testenv install   install Node and both versions of pi, and print the folder that holds that Node
//	testenv prepare   also build pier, and install the packages that Go's tests load
//	testenv serve     print a world as one line of JSON, and keep it until standard input closes
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/testkit/pitest"
)

func main() {
	if err := run(strings.Join(os.Args[1:], " ")); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
}

func run(command string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	switch command {
	case "install":
		return installBoth(ctx)
	case "prepare":
		if err := installBoth(ctx); err != nil {
			return err
		}
		return pitest.Prepare(ctx)
	case "serve":
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
		return pitest.With(ctx, func(w *pitest.World) error { return serve(ctx, w) })
	}
	return errors.New("usage: testenv install|prepare|serve")
}

// installBoth also links .cache/pi to the pinned pi's packages, for the bridge's type check.
func installBoth(ctx context.Context) error {
	if _, err := pitest.Install(ctx, pitest.OldVersion); err != nil {
		return err
	}
	pinned, err := pitest.Install(ctx, install.PinnedVersion)
	if err != nil {
		return err
	}
	modules := filepath.Dir(filepath.Dir(pinned.Pi))
	link := filepath.Join(modules, "..", "..", "pi")
	// The linters and the tests run this side by side, so the link is replaced in one step.
	draft := fmt.Sprint(link, ".", os.Getpid())
	if err := errors.Join(os.Symlink(modules, draft), os.Rename(draft, link)); err != nil {
		return err
	}
	fmt.Println(filepath.Dir(pinned.Node))
	return nil
}

func serve(ctx context.Context, w *pitest.World) error {
	env := map[string]string{}
	for _, pair := range w.Environ {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	err := json.NewEncoder(os.Stdout).Encode(map[string]any{
		"model": w.Model.URL(), "pi": w.Runtime.Pi, "node": w.Runtime.Node,
		"home": w.Home, "agentDir": w.AgentDir, "dataDir": w.DataDir, "cwd": w.Cwd, "env": env,
	})
	if err == nil {
		<-ctx.Done()
	}
	return err
}
