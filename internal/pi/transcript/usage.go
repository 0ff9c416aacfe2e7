package transcript

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// Usage is what was spent on models.
type Usage struct {
	Cost   float64 // US dollars, as pi prices the model
	Tokens int64
}

// Plus returns the sum of both.
func (u Usage) Plus(other Usage) Usage { return Usage{u.Cost + other.Cost, u.Tokens + other.Tokens} }

// UsageOf returns what one entry of a session file cost, as pi's own totals
// count it. The entry must be whole.
func UsageOf(entry []byte) Usage {
	l := line{data: entry}
	switch l.get("type").Str {
	case "usage", "compaction", "branch_summary":
		return UsageIn(l.get("usage"))
	case "message":
		if role := l.get("message.role").Str; role == "assistant" || role == "toolResult" {
			return UsageIn(l.get("message.usage"))
		}
	}
	return Usage{}
}

// replyUsage is UsageOf for a reply that may be torn, at a cost that does not grow
// with its text. pi writes the usage near the end, and if what follows closes just
// the message and the entry, it is the message's own and the line is complete.
func (l line) replyUsage() (_ Usage, ok bool) {
	i := bytes.LastIndex(l.data, []byte(`,"usage":{`))
	if i < 0 {
		return Usage{}, false
	}
	end := append(append(make([]byte, 0, 512), `{"":{`...), l.data[i+1:]...)
	return UsageIn(gjson.ParseBytes(l.data[i+len(`,"usage":`):])), gjson.ValidBytes(end)
}

// UsageIn reads one of pi's usage objects.
func UsageIn(usage gjson.Result) Usage {
	return Usage{finite(usage.Get("cost.total").Num), usage.Get("totalTokens").Int()}
}

// isCopied reports whether a fork brought the entry from another file, where it
// was paid for. pi's times have one length and zone, so they compare as text.
func (l line) isCopied(h header) bool {
	at := l.get("timestamp").Str
	return at != "" && at < h.Timestamp
}
