package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// callPrefix keeps pier's calls apart from those of a client that shares the input.
const callPrefix = "pier-call-"

type object = map[string]any

type response struct {
	Success bool
	Error   string
	Data    json.RawMessage
}

var errAttached = errors.New("this pi takes no commands: it is not in RPC mode")

// Call sends one of pi's RPC commands and returns the data of its response.
// When ctx ends, pi goes on with the command.
func (p *Process) Call(ctx context.Context, command string, fields map[string]any) (json.RawMessage, error) {
	return p.call(ctx, p.input, command, fields)
}

// callBridge runs one of the bridge's operations, and cancels it when ctx ends.
func (p *Process) callBridge(ctx context.Context, operation string, fields object) (json.RawMessage, error) {
	return p.call(ctx, p.channel, operation, fields)
}

func (p *Process) call(ctx context.Context, to net.Conn, kind string, fields object) (json.RawMessage, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	responded := make(chan response, 1)
	p.mu.Lock()
	p.lastCall++
	id := callPrefix + strconv.Itoa(p.lastCall)
	p.calls[id] = responded
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		delete(p.calls, id)
		p.mu.Unlock()
	}()
	defer p.events.unlimit()()

	if err := p.send(to, record(kind, id, fields)); err != nil {
		return nil, err
	}
	var r response
	select {
	case r = <-responded:
	case <-p.life.Done():
		if len(responded) == 0 {
			return nil, p.Err()
		}
		r = <-responded
	case <-ctx.Done():
		if to == p.channel {
			p.tellBridge(record("cancel", id, nil))
		}
		return nil, context.Cause(ctx)
	}
	if !r.Success {
		return nil, errors.New(r.Error)
	}
	return r.Data, nil
}

func record(kind, id string, fields object) object {
	all := object{}
	maps.Copy(all, fields)
	all["type"], all["id"] = kind, id
	return all
}

// receiveResponse reports whether the line answers one of pier's calls.
func (p *Process) receiveResponse(line []byte) bool {
	id := gjson.GetBytes(line, "id").Str
	if !strings.HasPrefix(id, callPrefix) {
		return false
	}
	p.mu.Lock()
	responded, waiting := p.calls[id]
	delete(p.calls, id)
	p.mu.Unlock()
	if r := (response{}); waiting && p.decode(line, &r) {
		responded <- r
	}
	return true
}

// Write passes a client's line to pi. Its response arrives as an event.
func (p *Process) Write(line []byte) error {
	return p.write(p.input, append(line[:len(line):len(line)], '\n'))
}

// CloseInput tells pi that no command will follow, upon which it exits.
func (p *Process) CloseInput() error {
	if p.input == nil {
		return errAttached
	}
	return p.input.Close()
}

// tellBridge sends a record that has no response. Without it pi would wait for
// ever, so a failure ends pi.
func (p *Process) tellBridge(record any) {
	line, err := json.Marshal(record)
	if err != nil {
		p.end(err)
		return
	}
	_ = p.write(p.channel, append(line, '\n')) // fails only once pi has ended
}

func (p *Process) send(to net.Conn, record any) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return p.write(to, append(line, '\n'))
}

// write sends whole lines; a connection serialises its writers. Nothing can
// follow a line that was cut, so a pi that does not take it is ended.
func (p *Process) write(to net.Conn, line []byte) error {
	if to == nil {
		return errAttached
	}
	limit := p.patience + time.Duration(len(line)>>20)*time.Second
	_ = to.SetWriteDeadline(time.Now().Add(limit)) // on a closed socket, Write fails too
	_, err := to.Write(line)
	if err == nil {
		return nil
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.end(fmt.Errorf("pi did not read its input for %s", limit))
	}
	// pi is on its way out, and its own reason says more than a broken pipe.
	select {
	case <-p.life.Done():
	case <-time.After(exitGrace):
		p.end(fmt.Errorf("write to pi: %w", err))
		<-p.life.Done()
	}
	return p.Err()
}
