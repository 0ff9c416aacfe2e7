package client

import (
	"context"
	"net/http"
	"time"
)

// Terminal is a shell of the user's in a session's folder.
type Terminal struct {
	ID        string    `json:"id"`
	Shell     string    `json:"shell"`
	StartedAt time.Time `json:"startedAt"`
}

// TerminalList holds a session's terminals, oldest first.
type TerminalList struct {
	Terminals []Terminal `json:"terminals"`
}

// TerminalSize is counted in characters.
type TerminalSize struct {
	Cols int `json:"cols" minimum:"2" maximum:"1000"`
	Rows int `json:"rows" minimum:"1" maximum:"1000"`
}

// TerminalPiece is what was printed while a terminal had one size.
type TerminalPiece struct {
	TerminalSize
	Data []byte `json:"data"`
}

// TerminalOutput is what a terminal has printed since a position.
type TerminalOutput struct {
	Pieces  []TerminalPiece `json:"pieces"`
	Next    int64           `json:"next" doc:"The position to read from next."`
	Skipped bool            `json:"skipped,omitempty" doc:"Older output is gone. Reset the screen before drawing this."`
	Ended   bool            `json:"ended,omitempty" doc:"Nothing follows."`
}

// TerminalInput is what is typed or pasted.
type TerminalInput struct {
	Data    []byte        `json:"data" doc:"At most 16 KiB."`
	Answers *TerminalSpan `json:"answers,omitempty" doc:"Set if this is no key, but the screen's answer to queries in that output. Of several screens, the first counts."`
}

// TerminalSpan is the output between two positions.
type TerminalSpan struct {
	From int64 `json:"from"`
	Next int64 `json:"next"`
}

// Terminals lists a session's terminals, oldest first.
func (c *Client) Terminals(ctx context.Context, id string) ([]Terminal, error) {
	list, err := get[TerminalList](ctx, c, path("sessions", id, "terminals"))
	return list.Terminals, err
}

// OpenTerminal starts the user's shell in a session's folder, outside the sandbox.
func (c *Client) OpenTerminal(ctx context.Context, id string, size TerminalSize) (Terminal, error) {
	return post[Terminal](ctx, c, path("sessions", id, "terminals"), size)
}

// ReadTerminal returns the output from a position on, at first 0. If there is none, it waits up to 15 seconds for some.
func (c *Client) ReadTerminal(ctx context.Context, id, terminal string, from int64) (TerminalOutput, error) {
	return get[TerminalOutput](ctx, c, path("sessions", id, "terminals", terminal, "output")+query("from", from))
}

// WriteTerminal types into a terminal.
func (c *Client) WriteTerminal(ctx context.Context, id, terminal string, input TerminalInput) error {
	return c.act(ctx, http.MethodPost, path("sessions", id, "terminals", terminal, "input"), input)
}

// ResizeTerminal sets a terminal's size, for all who read it.
func (c *Client) ResizeTerminal(ctx context.Context, id, terminal string, size TerminalSize) error {
	return c.act(ctx, http.MethodPatch, path("sessions", id, "terminals", terminal), size)
}

// EndTerminal ends a terminal and all that was started in it, and returns once they are gone.
func (c *Client) EndTerminal(ctx context.Context, id, terminal string) error {
	return c.act(ctx, http.MethodDelete, path("sessions", id, "terminals", terminal), nil)
}
