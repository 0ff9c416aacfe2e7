package acp

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/markdown"
)

// This file tells of tool calls, and of command rows, which an editor sees as calls too.

const (
	titleLength    = 200
	outcomeRunning = "running"
	outcomeDone    = "done"
)

var kinds = map[string]sdk.ToolKind{
	"bash": sdk.ToolKindExecute, "read": sdk.ToolKindRead, "edit": sdk.ToolKindEdit, "write": sdk.ToolKindEdit,
	"grep": sdk.ToolKindSearch, "find": sdk.ToolKindSearch, "ls": sdk.ToolKindSearch,
	"enter_plan_mode": sdk.ToolKindSwitchMode, "exit_plan_mode": sdk.ToolKindSwitchMode,
}

// call is one that the editor shows as unfinished.
type call struct {
	id sdk.ToolCallId
	// proposal is the diff or the plan, which stays in view when the call succeeds.
	proposal []sdk.ToolCallContent
	// cutIn is the key of its message, if that came with arguments cut.
	cutIn string
}

func (t *teller) announce(m client.Message, part client.Part) sdk.SessionUpdate {
	c := &call{id: sdk.ToolCallId(t.unique(part.ID))}
	if t.calls[part.ID] = c; m.Truncated {
		c.cutIn = m.Key
	} else {
		c.proposal = t.proposal(part)
	}
	return sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: c.id, Name: unlessEmpty(part.Name), Title: title(part), Kind: cmp.Or(kinds[part.Name], sdk.ToolKindOther), Status: sdk.ToolCallStatusPending,
		RawInput: part.Arguments, Locations: t.locations(part), Content: c.proposal,
	}}
}

// mend gives calls their proposals, from the whole of a message that the stream had cut.
func (t *teller) mend(m client.Message) {
	for _, part := range m.Content {
		if c := t.calls[part.ID]; c != nil && !m.Truncated {
			c.proposal, c.cutIn = t.proposal(part), ""
		}
	}
}

func title(part client.Part) string {
	switch subject := gist.Subject(part.Arguments); part.Name {
	case "bash":
		return cmp.Or(clip.Line(subject, titleLength), part.Name)
	case "exit_plan_mode":
		return "Propose a plan"
	default:
		return clip.Line(part.Name+" "+subject, titleLength)
	}
}

// path returns the file that a call names. It is empty for one below "~", which only the server can place.
func (t *teller) path(part client.Part) string {
	switch path := gjson.GetBytes(part.Arguments, "path").Str; {
	case path == "" || strings.HasPrefix(path, "~"):
		return ""
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	default:
		return filepath.Join(t.cwd, path)
	}
}

func (t *teller) locations(part client.Part) []sdk.ToolCallLocation {
	location := sdk.ToolCallLocation{Path: t.path(part)}
	if location.Path == "" || kinds[part.Name] == "" {
		return nil
	}
	if line := gjson.GetBytes(part.Arguments, "offset").Int(); line > 0 && line < 1<<32 {
		location.Line = &line
	}
	return []sdk.ToolCallLocation{location}
}

func (t *teller) proposal(part client.Part) (content []sdk.ToolCallContent) {
	switch args, path := gjson.ParseBytes(part.Arguments), t.path(part); {
	case part.Name == "exit_plan_mode":
		return []sdk.ToolCallContent{prose(args.Get("plan").Str)}
	case path == "":
	case part.Name == "write":
		return []sdk.ToolCallContent{sdk.ToolDiffContent(path, args.Get("content").Str)}
	case part.Name == "edit":
		for _, edit := range append(args.Get("edits").Array(), args) { // pi also takes one edit beside the path
			if old := edit.Get("oldText"); old.Exists() {
				content = append(content, sdk.ToolDiffContent(path, edit.Get("newText").Str, old.Str))
			}
		}
	}
	return content
}

func prose(text string) sdk.ToolCallContent { return sdk.ToolContent(sdk.TextBlock(text)) }

// printed keeps a program's output from being read as Markdown.
func printed(text string) []sdk.ToolCallContent {
	if text == "" {
		return []sdk.ToolCallContent{}
	}
	return []sdk.ToolCallContent{prose(markdown.Fenced("text", text))}
}

// advance tells that a call runs, or what it has printed so far.
func (t *teller) advance(chunk *client.Chunk) []sdk.SessionUpdate {
	switch c := t.calls[chunk.ToolCallID]; {
	case c == nil:
	case chunk.Output == nil:
		return []sdk.SessionUpdate{sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress))}
	case chunk.Preliminary && len(c.proposal) == 0 && *chunk.Output != "":
		return []sdk.SessionUpdate{sdk.UpdateToolCall(c.id, sdk.WithUpdateContent(printed(*chunk.Output)))}
	}
	return nil
}

func (t *teller) finish(result client.Message) []sdk.SessionUpdate {
	c := t.calls[result.ToolCallID]
	if c == nil {
		return nil
	}
	delete(t.calls, result.ToolCallID)
	content := printed(gist.Text(result))
	switch {
	case kinds[result.ToolName] == sdk.ToolKindSwitchMode:
		content = append(c.proposal, content...)
	case len(c.proposal) > 0 && !result.IsError:
		content = c.proposal
	}
	return []sdk.SessionUpdate{ended(c.id, !result.IsError, sdk.WithUpdateContent(content))}
}

func ended(id sdk.ToolCallId, well bool, more ...sdk.ToolCallUpdateOpt) sdk.SessionUpdate {
	status := sdk.ToolCallStatusFailed
	if well {
		status = sdk.ToolCallStatusCompleted
	}
	return sdk.UpdateToolCall(id, append(more, sdk.WithUpdateStatus(status))...)
}

// abandonCalls ends those that a stop or a crash has left without a result.
func (t *teller) abandonCalls() (updates []sdk.SessionUpdate) {
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		updates = append(updates, ended(t.calls[id].id, false))
	}
	clear(t.calls)
	return updates
}

// commandCall is one run of a command row.
type commandCall struct {
	id      sdk.ToolCallId
	outcome string
}

// command returns what is new about a command row's run.
func (t *teller) command(run client.CommandRun) (updates []sdk.SessionUpdate) {
	started := run.StartedAt.UnixMilli()
	key := run.RowID + "@" + strconv.FormatInt(started, 10)
	c, known := t.commands[key]
	if !known {
		c, t.doing = commandCall{sdk.ToolCallId(key), outcomeRunning}, run.Text
		updates = append(updates, sdk.StartToolCall(c.id, clip.Line(run.Text, titleLength),
			sdk.WithStartKind(sdk.ToolKindExecute), sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
	}
	if c.outcome == outcomeRunning && run.Outcome != outcomeRunning {
		c.outcome = run.Outcome
		updates = append(updates, ended(c.id, run.Outcome == outcomeDone, sdk.WithUpdateContent(printed(run.Output))))
	}
	t.commands[key], t.commandsSince = c, max(t.commandsSince, started)
	return updates
}
