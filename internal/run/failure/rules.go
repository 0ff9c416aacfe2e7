package failure

import (
	"regexp"
	"strings"
)

// The first rule that fits decides. Wording comes before most statuses, because
// providers send an empty account as 429, and a limit that resets as 400 or 403.
var rules = []rule{
	// The key is wrong, whatever else the body says.
	status(Lasting, `401`),
	words(Lasting, `invalid_grant`, `authentication_error`, `invalid.api.key`),
	// A proxy forbids the way to a remote model.
	words(Lasting, `proxy response \(40[1357]\)`),

	// These read like limits, but the same request will never fit.
	words(Lasting, `request.too.large`, `prompt is too long`, `context.length.exceeded`, `exceeds the available context`),
	// The limit is zero, though Gemini still names a time to retry.
	words(Lasting, `limit"?:? ?"?0(?:[^.\d]|\.\D|\.?$)`, `(?:quota|limit_)value": ?"?0\b`, `\(0/0 used\)`),
	// The plan lacks the model, or has ended.
	words(Lasting, `not available on the .{0,40}plan`, `plan does not (?:yet )?include`, `usage_not_included`,
		`extra usage is required`, `package has expired`, zaiCode+`(?:1309|1311|1314|1315)\b`),
	// Only an admin can raise it.
	words(Lasting, `workplace_individual_usage_limit`, `(?:ask|contact) your (?:\w+ )?admin\w* to (?:increase|raise)`),

	// A plan's allowance comes back, though its text often offers more for money.
	words(Limit, `usage.?limit`, `(?:hour|session|daily|weekly|monthly) (?:rate |call )?limit`, `hit your limit`,
		`reached (?:your monthly|today's) (?:\w+ ){0,4}allowance`, `allowance reached`, `reached today's`,
		zaiCode+`(?:1304|1308|1310|131[6-9]|132[01])\b`),
	// Money does not come back.
	words(Lasting, `insufficient.(?:account )?(?:quota|balance|credit|funds)`, `credit balance is too low`,
		`credits are depleted`, `credit.?limit`, `spend(?:ing)?.(?:limit|cap)`, `out of (?:budget|credits|extra usage)`,
		`budget (?:has been )?exceeded`, `budgetlimiterror`, `invoice is overdue`, zaiCode+`1113\b`),

	// The model's output missed a strict schema. The request is valid, whatever the status.
	words(Outage, `schema_enforcement_failed`),
	// The request is refused as it stands. A number or a word in the body may still make pi retry it.
	status(Lasting, `40[02-7]|41\d|42[1-46-8]|43\d|451|501|505`),
	// Bedrock names its refusals instead.
	words(Lasting, `^validation error:`, `^(?:accessdenied|resourcenotfound|unrecognizedclient|expiredtoken)exception`),

	// pi knows only some of the statuses that pass, and not all of Bedrock's names.
	status(Outage, `408|409|425|499|5\d\d`),
	words(Outage, `^model stream error:`, `^model(?:notready|timeout)exception`),
	// The provider is busy for everyone, which some send as 429.
	words(Outage, `overloaded`, `at capacity`, `high demand`),

	// Gemini, Groq and OpenAI point to their billing pages even for a limit per minute.
	words(Limit, `rate.?limit`, `resource.?exhausted`, `quota exceeded for`, `per.(?:minute|hour|day)\b`, `(?:retry|try again) in ~?\d`),
	// Without any of that, talk of billing is about money.
	words(Lasting, `billing`),
	status(Limit, `429`),
	words(Limit, `too many requests`, `^throttling error:`, `rate increased too quickly`, `quota.exceeded`,
		`^servicequotaexceededexception`),
	// Codex drops the status and the body when it is asked to wait long.
	words(Limit, `^server requested \d+s retry delay \(max: \d+s\)$`),
}

// zaiCode precedes one of Z.ai's own codes, which are the same in English and in Chinese.
const zaiCode = `"code": ?"?`

type rule struct {
	kind     Kind
	onStatus bool
	pattern  *regexp.Regexp
}

func words(kind Kind, patterns ...string) rule {
	return rule{kind: kind, pattern: regexp.MustCompile(strings.Join(patterns, "|"))}
}

func status(kind Kind, pattern string) rule {
	return rule{kind: kind, onStatus: true, pattern: regexp.MustCompile(pattern)}
}

// statusPlace finds the HTTP status where adapters put it: first, after a request
// to wait, as in "OpenAI API error (429):", or only in the body.
var statusPlace = regexp.MustCompile(`(?:^|\(max: \d+s\)\. |"code": ?|with status )([45]\d\d)\b|\(([45]\d\d)\):`)

func kindByRules(text string) (kind Kind, known bool) {
	code := ""
	if match := statusPlace.FindStringSubmatch(text); match != nil {
		code = match[1] + match[2]
	}
	for _, r := range rules {
		subject := text
		if r.onStatus {
			subject = code
		}
		if r.pattern.MatchString(subject) {
			return r.kind, true
		}
	}
	return "", false
}
