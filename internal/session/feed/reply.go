package feed

import "github.com/pier/pier/client"

// reply is the assistant message being streamed, with each run of deltas joined.
type reply struct {
	parts   []part
	encoded []*event // of parts, shared by readers that join before the next chunk
}

type part struct {
	chunk client.Chunk
	delta []byte
}

func (r *reply) add(chunk *client.Chunk) {
	switch chunk.Type {
	case "start":
		*r = reply{parts: []part{{chunk: *chunk}}}
	case "finish", "finish-step":
		*r = reply{}
	case "tool-input-start", "tool-input-delta": // these are few
		r.parts, r.encoded = append(r.parts, part{chunk: *chunk}), nil
	case "text-start", "text-delta", "text-end", "reasoning-start", "reasoning-delta", "reasoning-end":
		if len(r.parts) == 0 {
			return
		}
		r.encoded = nil
		if last := &r.parts[len(r.parts)-1]; last.chunk.Type == chunk.Type && last.chunk.ID == chunk.ID && len(last.delta) < largestDelta {
			last.delta = append(last.delta, chunk.Delta...)
			return
		}
		r.parts = append(r.parts, part{*chunk, []byte(chunk.Delta)})
	}
}

func (r *reply) events(sessionID string) []*event {
	if r.encoded == nil {
		for _, p := range r.parts {
			p.chunk.Delta = string(p.delta)
			r.encoded = append(r.encoded, encode(sessionID, client.Frame{Chunk: &p.chunk}))
		}
	}
	return r.encoded
}
