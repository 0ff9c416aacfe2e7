package gate

import (
	"maps"
	"net/url"
	"slices"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/shell"
	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/util/shquote"
)

// plainUse stands for the call of a known tool that only reads, keeps notes or asks.
const plainUse = ":plain"

// manner says which calls of an extension's tool the gate can vouch for.
type manner struct {
	// actions and fields are those that change nothing. A number or a switch counts as such unless switches names it.
	actions, fields, switches word.Set
	// shell means that its field `command` is a line for a shell on this machine.
	shell bool
	// fetches means that it requests the addresses in its fields `url` and `urls`.
	fetches bool
	// guardedOnly means that other packages have a tool of that name, of which nothing is known.
	guardedOnly bool
}

var (
	harmless = manner{actions: "*", fields: "*"}
	// Text that is typed into a running program is not among these.
	runsJobs = manner{
		shell: true, actions: `list status output logs stop kill clear update`,
		fields: `command cwd name id sessionId description reason mode notify sortBy statuses stream pattern watches`,
	}
	searches = manner{fields: `query queries claim recencyFilter domainFilter category provider workflow`}
)

var manners = map[string]manner{
	"bash": {shell: true, fields: `command description`}, "bg": runsJobs, "interactive_shell": runsJobs,

	// pi's examples. Their `rg` is not here: it hands its pattern to a shell.
	"todo": harmless, "question": harmless, "questionnaire": harmless, "structured_output": harmless, "hello": harmless,
	"parse_duration": harmless, "tic_tac_toe": harmless, "tic_tac_toe_see_board": harmless,

	// @juicesharp/rpiv-ask-user-question
	"ask_user_question": harmless,

	// @aliou/pi-processes
	"process": runsJobs,

	// pi-web-access
	"web_search": searches, "source_check": searches, "get_search_content": harmless, "web_enable": harmless,
	"fetch_content": {fetches: true, fields: `url urls prompt mode timestamp`},

	// pi-mcp-adapter, when it calls no tool
	"mcp": {actions: `ui-messages`, fields: `describe instructions search searchMode server`},

	// pi-subagents
	"subagent": {
		guardedOnly: true, switches: `worktree share workflow`,
		actions: `list get models guide status children.list doctor steer interrupt stop dismiss command.status command.yield command.cancel`,
		fields:  `agent task model id message context view topic search mode childId toolCallId toolBudget usageBudget`,
	},
	"subagent_launch":  {switches: `worktree`, fields: `workflowRunId key agent task model`},
	"subagents_enable": harmless, "subagent_supervisor": harmless, "subagent_command": harmless, "contact_supervisor": harmless,
	"bg_wait": harmless, "watchdog_diff": harmless,
}

// unusual names what a call uses beyond the manner: its action, or else its fields.
func (m manner) unusual(input map[string]any, runs bool) (uses []string) {
	if action, _ := input["action"].(string); action != "" && !runs && !m.actions.Has(action) {
		return []string{action}
	}
	for _, field := range slices.Sorted(maps.Keys(input)) {
		usual := field == "action" || m.fields.Has(field)
		switch value := input[field].(type) {
		case nil, float64:
			usual = true
		case bool:
			usual = !value || !m.switches.Has(field)
		case map[string]any:
			if field == "options" && !usual {
				uses, usual = append(uses, m.unusual(value, false)...), true
			}
		case []any:
			usual = usual && (field != "urls" || !slices.ContainsFunc(value, isNoWebPage))
		default:
			usual = usual && (field != "url" || !isNoWebPage(value)) && (field != "command" || runs || !m.shell)
		}
		if !usual {
			uses = append(uses, field)
		}
	}
	return uses
}

// requests returns what curl would do to fetch a call's web pages. An address can carry data away, so this is more than reading.
func requests(input map[string]any, start shell.Start) (effects []effect.Effect) {
	urls, _ := input["urls"].([]any)
	for _, value := range append(urls, input["url"]) {
		if address, ok := value.(string); ok && !isNoWebPage(address) {
			for _, c := range shell.Analyze("curl "+shquote.Word(address), start) {
				effects = append(effects, c.Effects...)
			}
		}
	}
	return effects
}

// isNoWebPage is true of a file, and of a port of its own, which may be pier's.
func isNoWebPage(value any) bool {
	text, _ := value.(string)
	u, err := url.Parse(text)
	return err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() != ""
}
