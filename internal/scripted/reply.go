package scripted

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"time"
)

func (m *Model) complete(w http.ResponseWriter, r *http.Request) {
	at := time.Now()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := parseRequest(at, body)
	if !m.demo {
		m.change(func() { m.requests = append(m.requests, request) })
	}
	reply := reply{model: m, request: request, w: w, finish: "stop", inputTokens: min(len(body)/4, 100_000)}
	for _, s := range turnFor(request, m.demo) {
		if !reply.perform(r.Context(), s) {
			return
		}
	}
	if !reply.answered && reply.finish == "stop" {
		reply.speak(r.Context(), "content", "done")
	}
	reply.end()
}

// reply is one streamed answer.
type reply struct {
	model   *Model
	request Request
	w       http.ResponseWriter

	finish                     string
	deltas, calls, inputTokens int
	// spoke means that a !say has been sent, and answered that any text has, as by !stream.
	spoke, answered bool
}

type object = map[string]any

// perform does one step and reports whether the reply goes on.
func (r *reply) perform(ctx context.Context, s step) bool {
	switch s.verb {
	case "say":
		return r.speak(ctx, "content", s.args)
	case "think":
		return r.speak(ctx, "reasoning_content", s.args)
	case "bash":
		input, _ := json.Marshal(object{"command": s.args}) // a string always encodes
		r.call("bash", string(input))
	case "tool":
		name, input, _ := strings.Cut(s.args, " ")
		r.call(name, input)
	case "hold":
		r.delta(object{"content": "holding "})
		return r.hold(ctx, s.args)
	case "pour":
		key, _, _ := strings.Cut(s.args, " ")
		return r.pour(ctx, key, s.number(1, 0))
	case "stream":
		return r.stream(ctx, s.number(0, 1), s.number(1, 0))
	case "fill":
		r.delta(object{"content": strings.Repeat("x", min(max(s.number(0, 0), 0), 1<<26))})
	case "usage":
		r.inputTokens = s.number(0, 0)
	case "length":
		if r.happens(s, s.number(0, math.MaxInt)) {
			r.finish = "length"
		}
	case "empty", "nocall":
		if r.happens(s, s.number(0, math.MaxInt)) {
			r.finish = map[string]string{"empty": "stop", "nocall": "tool_calls"}[s.verb]
			r.end()
			return false
		}
	case "mute":
		if r.happens(s, s.number(0, math.MaxInt)) {
			r.keepAlive(ctx)
			return false
		}
	case "refuse":
		words := strings.SplitN(s.args+"  ", " ", 3)
		return !r.fail(s, s.number(0, 500), s.number(1, 1), strings.TrimSpace(words[2]))
	case "fail":
		return !r.fail(s, s.number(0, 500), s.number(1, math.MaxInt), "scripted failure")
	case "overflow":
		return !r.fail(s, http.StatusBadRequest, s.number(0, 1), "Your input exceeds the context window of this model")
	default:
		return r.speak(ctx, "content", fmt.Sprintf("The scripted model has no directive !%s.", s.verb))
	}
	return true
}

// happens counts that a step has come up, and reports whether this is one of the first so many times.
func (r *reply) happens(s step, times int) (now bool) {
	prompt, replies := r.request.position()
	key := fmt.Sprint(replies, s, prompt)
	r.model.change(func() {
		r.model.reached[key]++
		now = r.model.reached[key] <= times
	})
	return now
}

// keepAlive sends comments until pi leaves.
func (r *reply) keepAlive(ctx context.Context) {
	r.w.Header().Set("Content-Type", "text/event-stream")
	for sleep(ctx, 20*time.Millisecond) {
		fmt.Fprint(r.w, ": still here\n\n")
		_ = http.NewResponseController(r.w).Flush()
	}
}

// fail sends an error unless this step has already done so that many times.
func (r *reply) fail(s step, status, times int, message string) (failed bool) {
	if status < 400 || status > 599 {
		status = http.StatusInternalServerError
	}
	failed = r.happens(s, times)
	problem := object{"error": object{"message": fmt.Sprintf("%s (%d)", message, status)}}
	switch {
	case !failed:
	case r.deltas > 0:
		r.event(problem)
	default:
		r.w.Header().Set("Content-Type", "application/json")
		r.w.WriteHeader(status)
		_ = json.NewEncoder(r.w).Encode(problem) // fails only if pi has left
	}
	return failed
}

func (r *reply) speak(ctx context.Context, field, text string) bool {
	if field == "content" {
		if r.spoke {
			text = "\n" + text
		}
		r.spoke = true
	}
	if !r.model.demo {
		r.delta(object{field: text})
		return true
	}
	for _, word := range strings.SplitAfter(text, " ") {
		r.delta(object{field: word})
		if !sleep(ctx, demoWordTime) {
			return false
		}
	}
	return true
}

// stream sends the deltas "0 ", "1 " and so on. A rate of 0 is no limit.
func (r *reply) stream(ctx context.Context, count, rate int) bool {
	start := time.Now()
	for i := range count {
		if rate > 0 {
			sleep(ctx, time.Until(start.Add(time.Duration(i)*time.Second/time.Duration(rate))))
		}
		if ctx.Err() != nil {
			return false
		}
		r.delta(object{"content": fmt.Sprint(i, " ")})
	}
	return true
}

func (r *reply) hold(ctx context.Context, key string) bool {
	r.model.change(func() { r.model.held[key] = true })
	return r.model.until(ctx, func() bool { return r.model.released[key] }) == nil
}

// pour calls write, with the content in pieces of 100 bytes.
func (r *reply) pour(ctx context.Context, key string, size int) bool {
	r.call("write", `{"path":"poured.txt","content":"`)
	more := func(text string) {
		r.delta(object{"tool_calls": []object{{"index": r.calls - 1, "function": object{"arguments": text}}}})
	}
	for i := range size / 100 {
		if ctx.Err() != nil || i == size/200 && !r.hold(ctx, key) {
			return false
		}
		more(strings.Repeat("x", 100))
	}
	more(`"}`)
	return true
}

func (r *reply) call(name, input string) {
	r.delta(object{"tool_calls": []object{{
		"index": r.calls, "id": "call_" + rand.Text()[:12], "type": "function",
		"function": object{"name": name, "arguments": input},
	}}})
	r.calls++
	r.finish = "tool_calls"
}

func (r *reply) delta(delta object) {
	r.deltas++
	r.answered = r.answered || delta["content"] != nil
	r.event(object{"choices": []object{{"index": 0, "delta": delta}}})
}

func (r *reply) end() {
	r.event(object{
		"choices": []object{{"index": 0, "delta": object{}, "finish_reason": r.finish}},
		"usage":   object{"prompt_tokens": r.inputTokens, "completion_tokens": r.deltas},
	})
	fmt.Fprint(r.w, "data: [DONE]\n\n")
}

// event sends one chunk. If pi has left, the request's context says so.
func (r *reply) event(chunk object) {
	r.w.Header().Set("Content-Type", "text/event-stream")
	data, _ := json.Marshal(chunk) // strings and numbers always encode
	fmt.Fprintf(r.w, "data: %s\n\n", data)
	_ = http.NewResponseController(r.w).Flush()
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
