package acp

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/markdown"
)

// The server keeps a question's deadline and takes the first answer. Only an option that was
// offered becomes an answer. Anything else from the editor leaves the question open for others.

// choice is an option, and the answer that it stands for.
type choice struct {
	sdk.PermissionOption
	answer client.Answer
}

func choices(d client.Dialog) (all []choice) {
	offer := func(kind sdk.PermissionOptionKind, id, name string, answer client.Answer) {
		answer.ID = d.ID
		all = append(all, choice{sdk.PermissionOption{Kind: kind, OptionId: sdk.PermissionOptionId(id), Name: name}, answer})
	}
	if d.Method == dialog.Confirm {
		offer(sdk.PermissionOptionKindAllowOnce, "allow", "Allow", client.Answer{Confirmed: new(true)})
		if len(d.Remember) > 0 {
			offer(sdk.PermissionOptionKindAllowAlways, "session", "Allow for this session", client.Answer{Confirmed: new(true), Remember: dialog.ForSession})
			offer(sdk.PermissionOptionKindAllowAlways, "always", "Always allow in this folder", client.Answer{Confirmed: new(true), Remember: dialog.Always})
		}
		offer(sdk.PermissionOptionKindRejectOnce, "deny", "Deny", client.Answer{Confirmed: new(false)})
		return all
	}
	for i, option := range d.Options {
		kind := sdk.PermissionOptionKindAllowOnce
		if d.Kind == dialog.KindPlan && i == len(d.Options)-1 {
			kind = sdk.PermissionOptionKindRejectOnce
		}
		offer(kind, "option-"+strconv.Itoa(i+1), option, client.Answer{Value: &option})
	}
	if d.Kind != dialog.KindPlan {
		offer(sdk.PermissionOptionKindRejectOnce, "decline", "Give no answer", client.Answer{Cancelled: true})
	}
	return all
}

// card shows a question whole, as a call of its own: what the gate judged may differ from the
// model's call, or be a subagent's. Its kind is never one that editors approve by themselves as reading.
func card(id sdk.ToolCallId, d client.Dialog) *sdk.SessionUpdateToolCall {
	c := &sdk.SessionUpdateToolCall{ToolCallId: id, Title: clip.Line(d.Title, titleLength), Kind: sdk.ToolKindOther, Status: sdk.ToolCallStatusPending}
	var parts []string
	switch d.Kind {
	case dialog.KindGate:
		subject := terminal.Clean(cmp.Or(d.Detail, d.Preview))
		language := "text"
		if kind := kinds[d.Tool]; kind == sdk.ToolKindEdit {
			c.Kind, c.Title, language = kind, d.Tool+" "+clip.Line(terminal.Clean(d.Preview), titleLength), "diff"
		} else if len(subject) <= titleLength && !strings.Contains(subject, "\n") { // a part of a command could pass for all of it
			c.Title = d.Tool + ": " + subject
		}
		why := strings.TrimSpace(strings.TrimPrefix(d.Message, d.Preview))
		parts = []string{markdown.Fenced("text", terminal.Clean(why)), markdown.Fenced(language, subject)}
	case dialog.KindPlan:
		c.Kind, parts = sdk.ToolKindSwitchMode, []string{d.Detail, d.Message}
	default:
		if c.Title != d.Title {
			parts = append(parts, d.Title)
		}
		parts = append(parts, d.Message)
	}
	if takesText(d) {
		parts = append(parts, fmt.Sprintf("Answer on pier's page, or with `pier answer %s TEXT`.", d.ID))
	}
	for _, part := range parts {
		if part != "" {
			c.Content = append(c.Content, prose(part))
		}
	}
	return c
}

func takesText(d client.Dialog) bool { return d.Method == dialog.Input || d.Method == dialog.Editor }

// ask puts a question to the editor, until it closes.
func (s *session) ask(ctx context.Context, dialogID string) {
	if s.asking[dialogID] != nil {
		return
	}
	// Nobody is asked to approve what they have not seen in full.
	d, err := fetch(ctx, s.Server, func(c *client.Client) (client.Dialog, error) { return c.Dialog(ctx, s.id, dialogID) })
	if err != nil {
		return
	}
	shown := card(sdk.ToolCallId(s.teller.unique("question-"+d.ID)), d)
	s.send(sdk.SessionUpdate{ToolCall: shown})
	open, withdraw := context.WithCancel(ctx)
	s.asking[d.ID] = func() {
		withdraw()
		// Under its first title, a denied command would seem to have run. The model's call tells how it went.
		s.send(ended(shown.ToolCallId, true, sdk.WithUpdateTitle("Question closed: "+shown.Title)))
	}
	go func() {
		get := s.choose
		if forms := s.editor.Load().Elicitation; takesText(d) && forms != nil && forms.Form != nil {
			get = s.elicit
		}
		if answer, given := get(open, d, shown); given {
			s.answer(open, answer)
		}
	}()
}

func (s *session) choose(ctx context.Context, d client.Dialog, shown *sdk.SessionUpdateToolCall) (client.Answer, bool) {
	offered := choices(d)
	request := sdk.RequestPermissionRequest{SessionId: sdk.SessionId(s.id), ToolCall: sdk.ToolCallUpdate{
		ToolCallId: shown.ToolCallId, Title: sdk.PatchSet(shown.Title), Kind: sdk.PatchSet(shown.Kind), Status: sdk.PatchSet(shown.Status),
	}}
	if shown.Content != nil {
		request.ToolCall.Content = sdk.PatchSet(shown.Content)
	}
	for _, c := range offered {
		request.Options = append(request.Options, c.PermissionOption)
	}
	reply, err := sdk.SendRequest[sdk.RequestPermissionResponse](s.conn, ctx, sdk.ClientMethodSessionRequestPermission, request)
	for _, c := range offered {
		if selected := reply.Outcome.Selected; err == nil && selected != nil && selected.OptionId == c.OptionId {
			return c.answer, true
		}
	}
	return client.Answer{}, false
}

// elicit asks for a text in a form.
func (s *session) elicit(ctx context.Context, d client.Dialog, shown *sdk.SessionUpdateToolCall) (client.Answer, bool) {
	const field = "answer"
	text := &sdk.ElicitationPropertySchemaString{Title: new("Answer"), Description: unlessEmpty(d.Placeholder), Default: unlessEmpty(d.Prefill)}
	request := sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Message: strings.TrimSpace(d.Title + "\n\n" + d.Message),
		Session: &sdk.ElicitationSessionScope{SessionId: sdk.SessionId(s.id), ToolCallId: &shown.ToolCallId},
		RequestedSchema: sdk.ElicitationSchema{
			Type: "object", Required: []string{field}, Properties: map[string]sdk.ElicitationPropertySchema{field: {String: text}},
		},
	}}
	reply, err := sdk.SendRequest[struct {
		Action  string
		Content map[string]*string
	}](s.conn, ctx, sdk.ClientMethodElicitationCreate, request)
	if reply.Action == "decline" {
		return client.Answer{ID: d.ID, Cancelled: true}, err == nil
	}
	return client.Answer{ID: d.ID, Value: reply.Content[field]}, err == nil && reply.Action == "accept" && reply.Content[field] != nil
}

func (s *session) answer(ctx context.Context, answer client.Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	err := s.Server(ctx, func(c *client.Client) error { return c.Answer(ctx, s.id, answer) })
	if client.HasCode(err, client.CodeUnknownDialog) {
		s.say("That answer came too late: the question had closed.")
	} else if err != nil {
		s.say("That answer was not taken: " + err.Error())
	}
}

func (s *session) withdraw(dialogID string) {
	if end := s.asking[dialogID]; end != nil {
		delete(s.asking, dialogID)
		end()
	}
}

func (s *session) withdrawQuestions() {
	for id := range s.asking {
		s.withdraw(id)
	}
}
