// Package acp lets an editor work with pier through the Agent Client Protocol, version 1.
//
// It is a client like any other, and decides nothing about a run: a prompt becomes a row, the
// session's stream becomes updates, and a question becomes a request whose answer competes
// with everybody else's. So an editor may leave at any time, and take the session up later.
package acp

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
)

// lastReplies is how long requests may still take once the input has ended.
const lastReplies = 10 * time.Second

// Server calls use with a client. If that client's server goes away, it may call use again with another's.
type Server func(ctx context.Context, use func(*client.Client) error) error

// Options describe the agent that the editor meets.
type Options struct {
	Server Server
	// Choices are those of each new session, but for its folder. A prompt also gives their Env to a session that has lost its own.
	Choices client.NewSession
	Version string
	Log     *slog.Logger
}

// agent is one connection to an editor.
type agent struct {
	Options
	life   context.Context
	conn   *sdk.Connection
	intake *intake
	// unanswered counts the requests, but for prompts, that a script which has closed its output still waits for.
	unanswered sync.WaitGroup
	editor     atomic.Pointer[sdk.ClientCapabilities] // nil until initialize

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
	created  []string
}

// Serve speaks the protocol until the input or ctx ends, and stops no work by leaving.
// It returns the sessions that the editor had open.
func Serve(ctx context.Context, in io.Reader, out io.Writer, o Options) (open []string) {
	life, end := context.WithCancel(ctx)
	a := &agent{Options: o, life: life, sessions: map[sdk.SessionId]*session{}, intake: newIntake(out)}
	a.conn = sdk.NewConnection(a.handle, a.intake, a.intake.accepted)
	a.conn.SetLogger(o.Log)
	go func() {
		a.intake.run(in)
		time.AfterFunc(lastReplies, a.intake.close)
		a.unanswered.Wait()
		a.intake.close()
	}()
	select {
	case <-a.conn.Done():
	case <-ctx.Done():
	}
	end()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.archiveUnused(context.WithoutCancel(ctx))
	for id := range a.sessions {
		open = append(open, string(id))
	}
	return open
}

// handle serves one request or notification. The SDK's own dispatcher cancels a session's
// prompt when the next one comes, where pier queues it.
func (a *agent) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.AgentMethodSessionPrompt && method != sdk.AgentMethodSessionCancel {
		a.unanswered.Add(1)
		afterReply(ctx, a.unanswered.Done)
	}
	next := sync.OnceFunc(a.intake.next)
	defer next()
	result, err := a.dispatch(ctx, method, params, next)
	return result, rpcError(err)
}

// afterReply relies on the SDK, which ends a request's context once it has written the reply.
func afterReply(request context.Context, then func()) { context.AfterFunc(request, then) }

// dispatch calls next once a later message may overtake this one.
func (a *agent) dispatch(ctx context.Context, method string, params json.RawMessage, next func()) (any, error) {
	if method == sdk.AgentMethodInitialize {
		if !gjson.GetBytes(params, "protocolVersion").Exists() { // the SDK would take it for 0
			return nil, invalid("protocolVersion is required")
		}
		return serve(ctx, params, a.initialize)
	}
	if a.editor.Load() == nil {
		return nil, sdk.NewRequestError(codeInvalidRequest, "initialize must come first", nil)
	}
	switch method {
	case sdk.AgentMethodSessionPrompt:
		return serve(ctx, params, func(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
			return a.prompt(ctx, r, next)
		})
	case sdk.AgentMethodSessionCancel:
		return serve(ctx, params, a.cancel)
	case sdk.AgentMethodSessionSetMode:
		return serve(ctx, params, a.setMode)
	case sdk.AgentMethodSessionSetConfigOption:
		return serve(ctx, params, a.setOption)
	}
	next() // these may wait for pi to start
	switch method {
	case sdk.AgentMethodSessionNew:
		return serve(ctx, params, a.newSession)
	case sdk.AgentMethodSessionLoad:
		return serve(ctx, params, a.loadSession)
	case sdk.AgentMethodSessionResume:
		return serve(ctx, params, a.resumeSession)
	case sdk.AgentMethodSessionList:
		return serve(ctx, params, a.listSessions)
	}
	return nil, sdk.NewMethodNotFound(method)
}

// serve decodes and checks a method's parameters.
func serve[P, R any, Checked interface {
	*P
	Validate() error
}](ctx context.Context, params json.RawMessage, method func(context.Context, P) (R, error)) (any, error) {
	var p P
	if len(params) == 0 {
		params = []byte("{}")
	}
	if err := json.Unmarshal(params, &p); err != nil {
		return nil, invalid("%v", err)
	}
	if err := Checked(&p).Validate(); err != nil {
		return nil, invalid("%v", err)
	}
	return method(ctx, p)
}

// initialize answers with version 1, whichever was asked for: it is for the editor to go on or leave.
func (a *agent) initialize(_ context.Context, r sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	a.editor.Store(&r.ClientCapabilities)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "pier", Version: a.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			// session/close is not offered, as it would have to stop the work.
			SessionCapabilities: sdk.SessionCapabilities{List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}},
		},
	}, nil
}

// fetch returns what one call to the server gives.
func fetch[T any](ctx context.Context, server Server, call func(*client.Client) (T, error)) (value T, err error) {
	err = server(ctx, func(c *client.Client) (err error) {
		value, err = call(c)
		return err
	})
	return value, err
}
