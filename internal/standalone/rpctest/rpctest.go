// Package rpctest runs the built `pier pi` as a client would, on real pi.
package rpctest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/testkit/pitest"
)

// Object is a JSON object.
type Object = map[string]any

// Configure writes pier's settings in a world, with patience for a loaded
// machine. members is the inside of a JSON object.
func Configure(t testing.TB, w *pitest.World, members string) {
	t.Helper()
	pitest.WriteFile(t, ConfigPath(w), fmt.Sprintf(`{"deadlines": {"patienceMs": %d}, %s}`, pitest.Patience.Milliseconds(), members))
}

// ConfigPath returns where pier looks for its settings in a world.
func ConfigPath(w *pitest.World) string {
	return filepath.Join(w.Home, ".config", "pier", "config.json")
}

// Command returns `pier pi` with arguments, in the world's project.
func Command(t testing.TB, w *pitest.World, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := os.Stat(ConfigPath(w)); err != nil {
		Configure(t, w, "")
	}
	binary := pitest.Binary(t)
	cmd := exec.CommandContext(pitest.Context(t), binary, append([]string{"pi"}, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Cwd, w.Environ, pitest.Patience
	// A killed pier would leave its pi to write into a folder that the test is deleting.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// Client is the client of one process in RPC mode. It answers nothing unasked,
// and fails the test on output that is not strict JSONL.
type Client struct {
	Input   io.WriteCloser
	Process *os.Process

	t      testing.TB
	cmd    *exec.Cmd
	stderr bytes.Buffer
	exited chan struct{}
	calls  int
	cursor int // of the first record that Next has not passed

	mu      sync.Mutex
	records []gjson.Result
	grew    chan struct{}
}

// Start runs `pier pi --mode rpc`.
func Start(t testing.TB, w *pitest.World, args ...string) *Client {
	t.Helper()
	return Connect(t, Command(t, w, append([]string{"--mode", "rpc"}, args...)...))
}

// Connect runs a command that speaks pi's RPC, until the test ends.
func Connect(t testing.TB, cmd *exec.Cmd) *Client {
	t.Helper()
	c := &Client{t: t, cmd: cmd, exited: make(chan struct{}), grew: make(chan struct{})}
	cmd.Stderr = &c.stderr
	var err error
	if c.Input, err = cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	c.Process = cmd.Process
	go c.read(output)
	t.Cleanup(func() {
		if status, stderr := c.Close(); t.Failed() {
			t.Logf("exit status %d: %s", status, stderr)
			records := c.Records()
			for _, r := range records[max(0, len(records)-10):] {
				t.Logf("%.300s", r.Raw)
			}
		}
	})
	return c
}

func (c *Client) read(output io.Reader) {
	defer close(c.exited)
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		if !gjson.Valid(line) || line[0] != '{' || strings.Contains(line, "\r") {
			c.t.Errorf("not a line of strict JSONL: %.200q", line)
		}
		c.mu.Lock()
		c.records = append(c.records, gjson.Parse(strings.TrimSuffix(line, "\n")))
		close(c.grew)
		c.grew = make(chan struct{})
		c.mu.Unlock()
	}
	_ = c.cmd.Wait() // ProcessState tells
}

// Close ends the input, and then is Wait.
func (c *Client) Close() (status int, stderr string) {
	_ = c.Input.Close() // it may be closed already
	return c.Wait()
}

// Wait returns once the process has exited.
func (c *Client) Wait() (status int, stderr string) {
	<-c.exited
	return c.cmd.ProcessState.ExitCode(), c.stderr.String()
}

// Send writes one record.
func (c *Client) Send(record Object) {
	c.t.Helper()
	if err := json.NewEncoder(c.Input).Encode(record); err != nil {
		c.t.Fatal(err)
	}
}

// Call sends a command and returns its response, which must be a success.
func (c *Client) Call(command string, fields Object) gjson.Result {
	c.t.Helper()
	c.calls++
	record, from := Object{"type": command, "id": fmt.Sprint("call-", c.calls)}, len(c.Records())
	maps.Copy(record, fields)
	c.Send(record)
	response, _ := c.await(from, []string{"type=response", fmt.Sprint("id=", record["id"])})
	if !response.Get("success").Bool() {
		c.t.Fatal(response.Raw)
	}
	return response
}

// Prompt sends a prompt, and returns once pi has accepted it.
func (c *Client) Prompt(text string) {
	c.t.Helper()
	c.Call("prompt", Object{"message": text})
}

// Answer responds to a dialog's request.
func (c *Client) Answer(request gjson.Result, fields Object) {
	c.t.Helper()
	record := Object{"type": "extension_ui_response", "id": request.Get("id").Str}
	maps.Copy(record, fields)
	c.Send(record)
}

// Next returns the first record, after the one that it returned last, that
// meets every condition. A condition is path=value or path~part.
func (c *Client) Next(conditions ...string) gjson.Result {
	c.t.Helper()
	record, i := c.await(c.cursor, conditions)
	c.cursor = i + 1
	return record
}

// Result returns the text of the next tool result.
func (c *Client) Result() string {
	c.t.Helper()
	return c.Next("type=tool_execution_end").Get("result.content.0.text").Str
}

// Records returns the records so far that meet every condition.
func (c *Client) Records(conditions ...string) []gjson.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(conditions) == 0 {
		return slices.Clip(c.records)
	}
	return slices.DeleteFunc(slices.Clone(c.records), func(r gjson.Result) bool { return !meets(r, conditions) })
}

func (c *Client) await(from int, conditions []string) (gjson.Result, int) {
	c.t.Helper()
	deadline := time.NewTimer(pitest.Patience)
	defer deadline.Stop()
	for exited := false; ; {
		c.mu.Lock()
		records, grew := c.records, c.grew
		c.mu.Unlock()
		for ; from < len(records); from++ {
			if meets(records[from], conditions) {
				return records[from], from
			}
		}
		if exited {
			c.t.Fatalf("the process ended without a record with %q", conditions)
		}
		select {
		case <-grew:
		case <-c.exited:
			exited = true
		case <-deadline.C:
			c.t.Fatalf("no record with %q came", conditions)
		}
	}
}

func meets(record gjson.Result, conditions []string) bool {
	return !slices.ContainsFunc(conditions, func(condition string) bool {
		i := strings.IndexAny(condition, "=~")
		have, want := record.Get(condition[:i]).String(), condition[i+1:]
		return have != want && (condition[i] == '=' || !strings.Contains(have, want))
	})
}
