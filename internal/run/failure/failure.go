// Package failure says whether waiting can mend a failed request to a model, and until when.
//
// pi reports a failure as text, and its own verdict answers another question: whether to try again within
// seconds. So pi gives up on a usage limit that resets in an hour, and retries a request that is too large.
// The wording decides here, and pi's verdict counts only for wording that no rule knows.
package failure

import (
	"regexp"
	"strings"
	"time"
)

// Report is what pi said of a failed request.
type Report struct {
	// Message is the assistant message's errorMessage.
	Message string
	// Transient means that pi's own isRetryableAssistantError said so.
	Transient bool
	// BaseURL is the model's.
	BaseURL string
	// RetryAfter is that header of the response, which most adapters leave out of their message.
	RetryAfter string
	// Proxies holds those of HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, in either case, that pi's process
	// has. Empty ones belong here too: an empty http_proxy hides HTTP_PROXY.
	Proxies map[string]string
}

// Kind says what can mend a failure.
type Kind string

const (
	// Lasting means that waiting cannot help.
	Lasting Kind = "lasting"
	// Outage may pass at any time.
	Outage Kind = "outage"
	// Limit is a rate or usage limit that resets.
	Limit Kind = "limit"
	// Proxy means that a request for a model on this machine was sent to a proxy, and got no further.
	Proxy Kind = "proxy"
)

// Verdict is what a Report means.
type Verdict struct {
	Kind Kind
	// ResetAt is when the provider says to try again, after a Limit or an Outage. It is in the future, or zero.
	ResetAt time.Time
	// Variable names the variable that chose the Proxy. It is never the value, which may hold a password.
	Variable string
}

// Classify judges a failure that happened at now.
func Classify(r Report, now time.Time) Verdict {
	text := plain(r.Message)
	if variable := blamedProxy(text, r); variable != "" {
		return Verdict{Kind: Proxy, Variable: variable}
	}
	resetAt := resetTime(text, r.BaseURL, now)
	if resetAt.IsZero() && r.RetryAfter != "" {
		resetAt = resetTime(plain("retry-after: "+r.RetryAfter), r.BaseURL, now)
	}
	kind, known := kindByRules(text)
	switch {
	case known:
	case r.Transient:
		kind = Outage
	case !resetAt.IsZero():
		kind = Limit
	default:
		kind = Lasting
	}
	if kind == Lasting {
		return Verdict{Kind: Lasting}
	}
	return Verdict{Kind: kind, ResetAt: resetAt}
}

// maxText bounds the work on a gateway's error page. pi itself keeps 4,000 characters of most bodies.
const maxText = 16 << 10

var lineBreak = regexp.MustCompile(`\\+[nrt]`)

// plain returns a message in lower case, with single spaces and without the escapes of JSON, which
// adapters nest to any depth. Every pattern of this package is written for such text.
func plain(message string) string {
	text := lineBreak.ReplaceAllString(message[:min(len(message), maxText)], " ")
	text = strings.ReplaceAll(text, `\`, "")
	return strings.ToLower(strings.Join(strings.Fields(text), " "))
}
