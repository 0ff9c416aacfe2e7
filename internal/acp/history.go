package acp

import (
	"context"
	"encoding/base64"
	"slices"

	"github.com/pier/pier/client"
)

// This file reads what the stream does not carry.

// The latest page is short, since as a rule it shows only that nothing was missed.
const (
	latestPage = 20
	olderPage  = 1000
)

// catchUp tells all that has happened since the last message that the editor has. If not
// aloud, it only notes where the session stands.
func (s *session) catchUp(ctx context.Context, aloud bool) error {
	messages, err := s.missed(ctx, aloud)
	if err != nil {
		return err
	}
	commands, err := s.commandRuns(ctx)
	if err != nil {
		return err
	}
	if !aloud {
		s.teller.passOver(messages, commands)
		return nil
	}
	for _, m := range messages {
		for ; len(commands) > 0 && commands[0].StartedAt.UnixMilli() < m.Timestamp; commands = commands[1:] {
			s.tellCommand(commands[0])
		}
		delete(s.teller.told, m.Key) // none of these has been told, but two on different pages may share a key
		s.tell(s.whole(ctx, m))
	}
	for _, command := range commands {
		s.tellCommand(command)
	}
	return ctx.Err()
}

// missed returns the messages after the last one that was told, oldest first: all of them, or else a page.
func (s *session) missed(ctx context.Context, all bool) (messages []client.Message, _ error) {
	for next := (client.Page{Limit: latestPage}); ; {
		page, err := s.page(ctx, next)
		if err != nil {
			return nil, err
		}
		for _, m := range slices.Backward(page.Messages) {
			if s.teller.told[m.Key] {
				page.NextCursor = ""
				break
			}
			messages = append(messages, m)
		}
		if page.NextCursor == "" || !all {
			slices.Reverse(messages)
			return messages, nil
		}
		next = client.Page{Before: page.NextCursor, Limit: olderPage}
	}
}

func (s *session) page(ctx context.Context, p client.Page) (client.MessagePage, error) {
	return fetch(ctx, s.Server, func(c *client.Client) (client.MessagePage, error) { return c.Messages(ctx, s.id, p) })
}

// whole returns a stored message with nothing cut, but for a tool's output, and with its images. What cannot be had stays as it is.
func (s *session) whole(ctx context.Context, m client.Message) message {
	whole := message{Message: m, images: map[string]string{}}
	_ = s.Server(ctx, func(c *client.Client) error {
		if m.Truncated && m.Role != roleResult {
			uncut, err := c.Message(ctx, s.id, m.ID)
			if err != nil {
				return err
			}
			whole.Message = uncut
		}
		for _, part := range m.Content {
			if part.Image != nil && m.Role == roleUser {
				data, err := c.Image(ctx, *part.Image)
				if err != nil {
					return err
				}
				whole.images[part.Image.URL] = base64.StdEncoding.EncodeToString(data)
			}
		}
		return nil
	})
	return whole
}

// tell shows a message, unless it is a prompt that the editor shows already.
func (s *session) tell(m message) {
	if updates := s.teller.message(m); !s.rowBegan(m.RowID) {
		s.send(updates...)
	}
}

// mendCutCall gives a call its diff before its result is told, if the stream had cut its arguments. By now pi has stored them.
func (s *session) mendCutCall(ctx context.Context, result client.Message) {
	call := s.teller.calls[result.ToolCallID]
	if call == nil || call.cutIn == "" {
		return
	}
	page, _ := s.page(ctx, client.Page{Limit: latestPage}) // the call then has no diff
	if i := slices.IndexFunc(page.Messages, func(m client.Message) bool { return m.Key == call.cutIn }); i >= 0 {
		s.teller.mend(s.whole(ctx, page.Messages[i]).Message)
	}
}

func (s *session) commandRuns(ctx context.Context) ([]client.CommandRun, error) {
	runs, err := fetch(ctx, s.Server, func(c *client.Client) (client.CommandRuns, error) {
		return c.CommandRuns(ctx, s.id, s.teller.commandsSince)
	})
	return runs.Commands, err
}

// tellCommands shows the news of command rows, which are in no message.
func (s *session) tellCommands(ctx context.Context) {
	runs, _ := s.commandRuns(ctx) // the next reading has them too
	for _, run := range runs {
		s.tellCommand(run)
	}
}

func (s *session) tellCommand(run client.CommandRun) {
	s.rowBegan(run.RowID)
	s.send(s.teller.command(run)...)
}
