package acp

import (
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/internal/util/markdown"
)

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleResult    = "toolResult"
)

// teller turns a conversation into updates, and does no I/O. The protocol can only add to
// what an editor shows, so each piece is told once, however the stream and the transcript overlap.
type teller struct {
	cwd   string
	told  map[string]bool // the finished messages, by key
	reply reply
	// doing is the latest row to have begun.
	doing string
	// cutShort says that the latest reply reached the model's limit of tokens.
	cutShort bool

	calls         map[string]*call // those without a result, by pi's id
	commands      map[string]commandCall
	commandsSince int64 // the start of the latest, in Unix milliseconds
	ids           map[string]int
}

// message has its images' data, by URL, as far as those are at hand.
type message struct {
	client.Message
	images map[string]string
}

// reply is the assistant's message under way. Its key is empty if there is none, or if it has been told.
type reply struct {
	key            string
	text, thinking progress
}

// progress counts the bytes of a text that may begin again from its start.
type progress struct{ heard, told int }

// hear returns the part of the text's next piece that is new.
func (p *progress) hear(piece string) string {
	p.heard += len(piece)
	fresh := max(0, p.heard-p.told)
	p.told += fresh
	return piece[len(piece)-fresh:]
}

func newTeller(cwd string) *teller {
	return &teller{cwd: cwd, told: map[string]bool{}, calls: map[string]*call{}, commands: map[string]commandCall{}, ids: map[string]int{}}
}

// unique returns an id that the session has not had. Some providers number their calls anew in each reply.
func (t *teller) unique(id string) string {
	if t.ids[id]++; t.ids[id] > 1 {
		return id + "#" + strconv.Itoa(t.ids[id])
	}
	return id
}

func (t *teller) chunk(c *client.Chunk) []sdk.SessionUpdate {
	switch c.Type {
	case "start":
		t.begin(c.MessageID)
	case "text-delta":
		return t.text(c.Delta)
	case "reasoning-delta":
		return t.thinking(c.Delta)
	case "tool-input-available", "tool-output-available":
		return t.advance(c)
	}
	return nil
}

// begin takes a reply from its start, for the first time or again.
func (t *teller) begin(key string) {
	switch {
	case t.told[key]:
		t.reply = reply{}
	case key == t.reply.key:
		t.reply.text.heard, t.reply.thinking.heard = 0, 0
	default:
		t.reply = reply{key: key}
	}
}

func (t *teller) text(piece string) []sdk.SessionUpdate {
	if piece = t.reply.text.hear(piece); piece == "" || t.reply.key == "" {
		return nil
	}
	return []sdk.SessionUpdate{agentSays(t.reply.key, piece)}
}

func (t *teller) thinking(piece string) []sdk.SessionUpdate {
	if piece = t.reply.thinking.hear(piece); piece == "" || t.reply.key == "" {
		return nil
	}
	update := sdk.UpdateAgentThoughtText(piece)
	update.AgentThoughtChunk.MessageId = new(sdk.MessageId(t.reply.key + "/thinking"))
	return []sdk.SessionUpdate{update}
}

func agentSays(id, text string) sdk.SessionUpdate {
	update := sdk.UpdateAgentMessageText(text)
	update.AgentMessageChunk.MessageId = new(sdk.MessageId(id))
	return update
}

// remark is a message of pier's. What follows its first line may be a program's output, and stays text.
func (t *teller) remark(text string) sdk.SessionUpdate {
	text, rest, more := strings.Cut(strings.TrimSpace(text), "\n")
	if more {
		text += "\n\n" + markdown.Fenced("text", rest)
	}
	return agentSays(t.unique("pier"), "\n\n**pier:** "+text+"\n\n")
}

// message returns what is still untold of a finished message.
func (t *teller) message(m message) (updates []sdk.SessionUpdate) {
	if t.told[m.Key] {
		return nil
	}
	switch text := gist.Text(m.Message); {
	case m.Role == roleAssistant:
		updates = t.assistant(m.Message)
	case m.Role == roleResult:
		updates = t.finish(m.Message)
	case m.Role == roleUser:
		t.doing, updates = text, user(m)
	case gist.Note(m.Message) != "":
		updates = append(updates, t.remark("The model was told: "+gist.Note(m.Message)))
	case m.Role == "compactionSummary":
		updates = append(updates, t.remark("The conversation up to here was summarised."))
	case m.Role == "bashExecution":
		updates = append(updates, agentSays(m.Key, "\n\n"+markdown.Fenced("console", text)+"\n\n"))
	case text != "":
		updates = append(updates, agentSays(m.Key, "\n\n"+text+"\n\n"))
	}
	t.told[m.Key] = true
	return updates
}

func (t *teller) assistant(m client.Message) (updates []sdk.SessionUpdate) {
	t.begin(m.Key)
	updates = t.abandonCalls() // the model has gone on without their results
	for _, part := range m.Content {
		updates = append(append(updates, t.thinking(part.Thinking)...), t.text(part.Text)...)
		if part.Type == "toolCall" {
			updates = append(updates, t.announce(m, part))
		}
	}
	if m.StopReason == "error" && t.reply.text.told > 0 { // or the next try would seem to repeat itself
		updates = append(updates, t.remark("That reply broke off.\n"+m.ErrorMessage))
	}
	t.reply, t.cutShort = reply{}, m.StopReason == "length"
	return updates
}

func user(m message) (updates []sdk.SessionUpdate) {
	for _, part := range m.Content {
		block := sdk.TextBlock(part.Text)
		if part.Image != nil {
			if block = sdk.TextBlock("[image]"); m.images[part.Image.URL] != "" {
				block = sdk.ImageBlock(m.images[part.Image.URL], part.Image.MimeType)
			}
		}
		update := sdk.UpdateUserMessage(block)
		update.UserMessageChunk.MessageId = new(sdk.MessageId(m.Key))
		updates = append(updates, update)
	}
	return updates
}

// passOver counts things as told.
func (t *teller) passOver(messages []client.Message, runs []client.CommandRun) {
	for _, m := range messages {
		t.told[m.Key] = true
	}
	for _, run := range runs {
		if run.Outcome != outcomeRunning {
			t.command(run)
		}
	}
}
