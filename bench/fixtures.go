package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pier/pier/internal/pi/transcript"
)

const sentence = "The tide turned before the boats were in, and nobody minded. "

// writeSession writes a conversation as pi would have. Message i begins with "message i".
func (t *trial) writeSession(messages, bytesEach int) string {
	type object = map[string]any
	path := must(transcript.Create(transcript.Root(t.Environ), t.Cwd))
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	defer file.Close()
	buffered := bufio.NewWriter(file)
	var parent any
	for i := range messages {
		now, id := time.Now(), fmt.Sprintf("%08x", i+1)
		text := fmt.Sprintf("message %d %s", i, strings.Repeat(sentence, bytesEach/len(sentence)))
		message := object{"role": "user", "content": []object{{"type": "text", "text": text}}, "timestamp": now.UnixMilli()}
		if i%2 == 1 {
			message["role"], message["stopReason"] = "assistant", "stop"
			message["api"], message["provider"], message["model"] = "openai-completions", "scripted", "alpha"
			message["usage"] = json.RawMessage(`{"input":10,"output":10,"cacheRead":0,"cacheWrite":0,"totalTokens":20,` +
				`"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"total":0}}`)
		}
		// The order of the fields is pi's, on which a reader may rely for speed.
		fmt.Fprintf(buffered, `{"type":"message","id":%q,"parentId":%s,"timestamp":%q,"message":%s}`+"\n",
			id, must(json.Marshal(parent)), now.UTC().Format("2006-01-02T15:04:05.000Z"), must(json.Marshal(message)))
		parent = id
	}
	check(buffered.Flush())
	return path
}

// changedRepository returns a new repository in which some lines of every file have changed.
func (t *trial) changedRepository(files, lines, editEvery int) string {
	dir := must(os.MkdirTemp(t.Home, "repository"))
	write := func(edit string) {
		var body []byte
		for line := range lines {
			if line%editEvery == 0 {
				body = append(body, edit...)
			}
			body = fmt.Appendln(body, line, sentence)
		}
		for i := range files {
			check(os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".txt")), fmt.Appendln(body, i), 0o600))
		}
	}
	git := func(args ...string) {
		t.execute("git", append([]string{"-C", dir, "-c", "user.name=bench", "-c", "user.email=bench@example.com"}, args...)...)
	}
	write("")
	git("init")
	git("-c", "core.bigFileThreshold=1", "add", ".") // into one pack, as in a clone
	git("commit", "-m", "Begin")
	write("Edited: ")
	return dir
}

// hold begins a session and returns once its reply waits for Release(key).
func (t *trial) hold(h host, key string, then ...string) string {
	id := h.begin(strings.Join(append([]string{"!hold " + key}, then...), "\n"))
	check(t.Model.Held(t.ctx, key))
	return id
}

// converse runs a new session to its end.
func (t *trial) converse(h host, prompt string) string {
	id := h.begin(prompt)
	t.arrival(prompt)
	h.settle(id)
	return id
}

func rowText(i int) string { return fmt.Sprint("follow-up number ", i) }
