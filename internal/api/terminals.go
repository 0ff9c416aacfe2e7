package api

import (
	"context"
	"net/http"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/access"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/terminal"
)

// A read that finds no output answers after this long, before a proxy gives up on it.
const longestRead = 15 * time.Second

// deviceParameter tells the handler of a personal route which device asks. It is empty for the token.
const deviceParameter = "device"

// nameDevice puts the device in the address, which is signed if it goes to another node. A client cannot name one itself.
func nameDevice(r *http.Request) {
	if !cluster.FromPeer(r) {
		query := r.URL.Query()
		query.Set(deviceParameter, access.DeviceID(r.Context()))
		r.URL.RawQuery = query.Encode()
	}
}

// bind makes a terminal end with the device that asks. Whoever has typed there may have left anything running.
func (a *API) bind(x exchange, t *terminal.Terminal) {
	if device := x.URL.Query().Get(deviceParameter); device != "" {
		t.Bind(device, func(ctx context.Context) { a.Guard.AwaitRevoked(ctx, device) })
	}
}

// atTerminal gives a handler the terminal that the path names.
func atTerminal[I, O any](a *API, handle func(exchange, *terminal.Terminal, *I) (O, error)) func(exchange, *I) (O, error) {
	return func(x exchange, in *I) (out O, err error) {
		t, err := a.Sessions.Terminal(x.Context(), x.PathValue("id"), x.PathValue("terminal"))
		if err != nil {
			return out, err
		}
		return handle(x, t, in)
	}
}

func (a *API) listTerminals(x exchange, _ *nothing) (client.TerminalList, error) {
	return a.Sessions.Terminals(x.Context(), x.PathValue("id"))
}

func (a *API) openTerminal(x exchange, s *session.Session, in *body[client.TerminalSize]) (client.Terminal, error) {
	t, err := s.OpenTerminal(in.Body)
	if err != nil {
		return client.Terminal{}, err
	}
	a.bind(x, t)
	return t.Terminal, nil
}

type outputQuery struct {
	From int64 `query:"from" minimum:"0" doc:"The next of the reply before."`
	Now  bool  `query:"now" doc:"Do not wait for output."`
}

func readTerminal(x exchange, t *terminal.Terminal, in *outputQuery) (client.TerminalOutput, error) {
	ctx, cancel := context.WithTimeout(x.Context(), longestRead)
	defer cancel()
	if in.Now {
		cancel()
	}
	out := t.Read(ctx, in.From)
	return out, x.Context().Err() // a device that was revoked meanwhile gets nothing
}

// The terminal itself knows a repeat, so that nothing of what is typed reaches the ledger, not even a hash.
func (a *API) writeTerminal(x exchange, t *terminal.Terminal, in *body[client.TerminalInput]) (client.Done, error) {
	if len(in.Body.Data) > terminal.MaxInput {
		return done, problem.TooLarge("one input to a terminal", terminal.MaxInput)
	}
	a.bind(x, t)
	return done, t.Write(requestID(x.Request), in.Body)
}

func resizeTerminal(_ exchange, t *terminal.Terminal, in *body[client.TerminalSize]) (client.Done, error) {
	return done, t.Resize(in.Body)
}

func endTerminal(_ exchange, t *terminal.Terminal, _ *nothing) (client.Done, error) {
	t.End()
	return done, nil
}
