package acp

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/markdown"
)

// This file finds, makes and opens sessions.

// tidyTime bounds what is done after the editor has left.
const tidyTime = 2 * time.Second

var errRelative = invalid("cwd must be an absolute path")

func (a *agent) listSessions(ctx context.Context, r sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	var query client.SessionQuery
	if r.Cursor != nil {
		query.Cursor = *r.Cursor
	}
	if r.Cwd != nil {
		if query.Cwd = filepath.Clean(*r.Cwd); !filepath.IsAbs(query.Cwd) {
			return sdk.ListSessionsResponse{}, errRelative
		}
	}
	page, err := fetch(ctx, a.Server, func(c *client.Client) (client.SessionPage, error) { return c.Sessions(ctx, query) })
	list := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}, NextCursor: unlessEmpty(page.NextCursor)}
	for _, s := range page.Sessions {
		if query.Cwd != "" && s.Cwd != query.Cwd { // pier lists a folder's worktrees with it, which the protocol forbids
			continue
		}
		list.Sessions = append(list.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(s.SessionID), Cwd: s.Cwd, Title: unlessEmpty(s.Title), UpdatedAt: new(s.UpdatedAt.UTC().Format(time.RFC3339)),
		})
	}
	return list, err
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (a *agent) newSession(ctx context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	choices, once := a.Choices, client.WithKey(ctx, rand.Text())
	choices.Cwd = r.Cwd
	id, err := fetch(ctx, a.Server, func(c *client.Client) (string, error) { return c.Create(once, choices) })
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	a.mu.Lock()
	a.created = append(a.created, id)
	a.mu.Unlock()
	opened, err := a.open(ctx, sdk.LoadSessionRequest{SessionId: sdk.SessionId(id), McpServers: r.McpServers}, false)
	return sdk.NewSessionResponse{SessionId: sdk.SessionId(id), Modes: opened.Modes, ConfigOptions: opened.ConfigOptions}, err
}

func (a *agent) loadSession(ctx context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	return a.open(ctx, r, true)
}

func (a *agent) resumeSession(ctx context.Context, r sdk.ResumeSessionRequest) (sdk.LoadSessionResponse, error) {
	return a.open(ctx, sdk.LoadSessionRequest(r), false)
}

// open describes a session, and follows it from the reply on: an editor drops updates about a session that it has not been given.
func (a *agent) open(ctx context.Context, r sdk.LoadSessionRequest, replay bool) (opened sdk.LoadSessionResponse, _ error) {
	if r.Cwd != "" && !filepath.IsAbs(r.Cwd) {
		return opened, errRelative
	}
	info, err := a.find(ctx, r.SessionId)
	if err != nil {
		return opened, err
	}
	s := a.adopt(info)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unfollow(nil)
	afterReply(ctx, func() { s.follow() })

	s.teller, s.shown, s.caveats = newTeller(info.Cwd), shown{}, []string{elsewhere(r.Cwd, info.Cwd), declined(r.McpServers)}
	for _, t := range s.turns {
		t.cleared = t.cleared || replay
	}
	if err := s.catchUp(ctx, replay); err != nil {
		return opened, err
	}
	s.readCatalog(ctx)
	// Only with a pi does a new session know its model.
	if s.state, err = s.info(ctx); err != nil {
		return opened, err
	}
	s.shown.tuning = tuningOf(s.state)
	return sdk.LoadSessionResponse{Modes: modes(s.state.Mode), ConfigOptions: options(s.state, s.catalog)}, nil
}

// find returns a session, and reopens it if archiveUnused had put it away.
func (a *agent) find(ctx context.Context, id sdk.SessionId) (client.Session, error) {
	if id == "" {
		return client.Session{}, invalid("sessionId is required")
	}
	return fetch(ctx, a.Server, func(c *client.Client) (client.Session, error) {
		s, err := c.Session(ctx, string(id))
		if err == nil && s.Status == client.StatusArchived && unused(s) {
			return c.Update(ctx, s.SessionID, client.SessionPatch{Archived: new(false)})
		}
		return s, err
	})
}

func (a *agent) adopt(info client.Session) *session {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := sdk.SessionId(info.SessionID)
	if a.sessions[id] == nil {
		a.sessions[id] = newSession(a, info)
	}
	return a.sessions[id]
}

// session returns one that the editor has opened.
func (a *agent) session(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, sdk.NewRequestError(codeNotFound, fmt.Sprintf("no session %q is open: make or load it first", id), nil)
}

func unused(s client.Session) bool {
	return s.Title == "" && s.Queued == 0 && !s.Busy && s.Stats.Tokens == 0
}

// archiveUnused keeps pier's list free of the sessions that an editor makes whenever its panel opens. The caller holds mu.
func (a *agent) archiveUnused(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, tidyTime)
	defer cancel()
	for _, id := range a.created {
		_ = a.Server(ctx, func(c *client.Client) error { // at worst an empty session stays
			if s, err := c.Session(ctx, id); err == nil && s.Status == client.StatusIdle && unused(s) {
				_ = c.Archive(ctx, id)
			}
			return nil
		})
	}
}

// elsewhere returns the words for a session that the editor has opened from another folder, which does not move it.
func elsewhere(asked, actual string) string {
	if asked == "" || filepath.Clean(asked) == actual {
		return ""
	}
	return "This session works in " + markdown.Code(actual) + ", and the editor has opened it from " + markdown.Code(asked) + "."
}

// declined returns the words for the editor's MCP servers. A session outlives the editor, and
// could only start them again by storing their secrets.
func declined(servers []sdk.McpServer) string {
	var names []string
	for _, server := range servers {
		encoded, _ := server.MarshalJSON() // it was just decoded
		names = append(names, gjson.GetBytes(encoded, "name").Str)
	}
	if len(names) == 0 {
		return ""
	}
	return "pier does not use the editor's MCP servers (" + strings.Join(names, ", ") + "), because a session outlives the editor. Add them to pi's own mcp.json."
}
