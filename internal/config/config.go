// Package config reads and changes pier's settings: the user's file, and the
// .pier.json files that tighten it for a folder.
//
// The tags on Config are the one description of the format. The reader, its
// messages and the JSON Schema all follow from them.
package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/queue"
)

// Millis is a length of time in whole milliseconds.
type Millis int64

// Duration returns the same length of time.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Config is one version of the settings. It is shared, so nobody changes it.
type Config struct {
	Schema       string    `json:"$schema" doc:"Where an editor finds this schema. pier ignores it."`
	Mode         gate.Mode `json:"mode" enum:"plan,ask,auto,open" doc:"The mode of new sessions. In .pier.json, the loosest mode in that folder."`
	PlanReviewer string    `json:"planReviewer" doc:"A model, as provider/id, that reviews each plan before you are asked."`
	Sandbox      bool      `json:"sandbox" doc:"Confine what the agent runs, in every mode but open."`

	Deny            []string `json:"deny" doc:"Rules that refuse a call in every mode."`
	HighConsequence []string `json:"highConsequence" doc:"Rules that make a call ask in every mode."`
	Modes           Modes    `json:"modes" doc:"Rules for one mode."`

	Projects map[string]Project `json:"projects" doc:"Rules for the sessions in one folder, by its absolute path. Answering always adds to them."`

	Worktree   Worktree   `json:"worktree" doc:"How a new worktree is prepared."`
	Unattended Unattended `json:"unattended" doc:"What happens when nobody answers."`
	Budget     Budget     `json:"budget" doc:"What a new session may spend before it parks."`
	Queue      Queue      `json:"queue" doc:"How rows are delivered."`
	Workers    Workers    `json:"workers" doc:"The pi processes."`
	Cluster    Cluster    `json:"cluster" doc:"Several nodes on one database."`
	Deadlines  Deadlines  `json:"deadlines" doc:"Limits on waits for a process."`
	Notify     Notify     `json:"notify" doc:"Notices that a session needs you, parked or finished."`
	Retention  Retention  `json:"retention" doc:"How much of the past is kept."`

	// Notes says what in the folder's .pier.json files is not in force, and why.
	Notes []string `json:"-"`
	// ceiling is the loosest mode that the folder permits, if it names one.
	ceiling gate.Mode
	// project is the entry of Projects for the folder.
	project Project
}

// Project holds what the user allows in one folder.
type Project struct {
	Allow    []string `json:"allow" doc:"Rules that let a call run without asking, in ask and auto mode."`
	Worktree Worktree `json:"worktree" doc:"How a new worktree of this folder is prepared, in place of the general setting."`
}

// Worktree prepares a new worktree.
type Worktree struct {
	Setup string `json:"setup" doc:"A shell command that runs first in a new worktree, confined, such as npm ci."`
}

// Setup returns the command that prepares a worktree of the folder, or "".
func (c *Config) Setup() string {
	return strings.TrimSpace(cmp.Or(c.project.Worktree.Setup, c.Worktree.Setup))
}

// Modes holds each mode's own rules.
type Modes struct {
	Plan Lists `json:"plan" doc:"Rules for plan mode."`
	Ask  Lists `json:"ask" doc:"Rules for ask mode."`
	Auto Lists `json:"auto" doc:"Rules for auto mode."`
	Open Lists `json:"open" doc:"Rules for open mode."`
}

func (m *Modes) all() map[gate.Mode]*Lists {
	return map[gate.Mode]*Lists{gate.Plan: &m.Plan, gate.Ask: &m.Ask, gate.Auto: &m.Auto, gate.Open: &m.Open}
}

func (m *Modes) of(mode gate.Mode) Lists {
	if lists := m.all()[mode]; lists != nil {
		return *lists
	}
	return Lists{}
}

// Lists are the rules of one mode.
type Lists struct {
	Allow           []string `json:"allow" doc:"Rules that let a call run without asking."`
	HighConsequence []string `json:"highConsequence" doc:"Rules that make a call ask, whatever allows it."`
	Deny            []string `json:"deny" doc:"Rules that refuse a call."`
}

// Unattended bounds the waits for a person.
type Unattended struct {
	GateTimeoutMs   Millis `json:"gateTimeoutMs" min:"0" doc:"The wait for a yes to a tool call. 0 denies without asking."`
	DialogTimeoutMs Millis `json:"dialogTimeoutMs" min:"1" doc:"The wait for a plan approval, a question or an extension's dialog."`
	Continue        bool   `json:"continue" doc:"Go on to the next row after a run in which a dialog went unanswered."`
}

// Budget is that of a session which names none. Zero is no limit.
type Budget struct {
	Cost   float64 `json:"cost" min:"0" doc:"US dollars. 0 is no limit."`
	TimeMs Millis  `json:"timeMs" min:"0" doc:"Time spent running. 0 is no limit."`
}

// Queue holds the defaults of a session's queue.
type Queue struct {
	SteeringMode       queue.Mode `json:"steeringMode" enum:"one-at-a-time,all" doc:"How many steers one model request takes."`
	FollowUpMode       queue.Mode `json:"followUpMode" enum:"one-at-a-time,all" doc:"How many follow-ups one model request takes."`
	ResumeAfterRestart bool       `json:"resumeAfterRestart" doc:"Resume after a restart when no row is uncertain."`
	RequestsPerRow     int        `json:"requestsPerRow" min:"1" doc:"The model requests after which a row parks."`
}

// Modes returns the lanes' modes as the queue takes them.
func (q Queue) Modes() queue.Modes {
	return queue.Modes{Steer: q.SteeringMode, FollowUp: q.FollowUpMode}
}

// Workers bounds the pi processes.
type Workers struct {
	Max    int    `json:"max" min:"1" doc:"The most sessions that run at once."`
	IdleMs Millis `json:"idleMs" min:"0" doc:"How long an idle pi is kept."`
}

// Cluster holds the settings of several nodes on one database.
type Cluster struct {
	LeaseMs Millis `json:"leaseMs" min:"100" doc:"How long a silent node keeps its sessions."`
}

// Deadlines bounds the waits for a process.
type Deadlines struct {
	ShellMs      Millis `json:"shellMs" min:"1" doc:"The limit of a shell call that names none."`
	ToolMs       Millis `json:"toolMs" min:"1" doc:"The most that any tool call takes, or that a row waits for background work."`
	StallMs      Millis `json:"stallMs" min:"1" doc:"How long pi, a hook or a provider may make no progress, outside tool calls and questions."`
	VerifyMs     Millis `json:"verifyMs" min:"1" doc:"The limit of a /verify or /compact row."`
	WaitMs       Millis `json:"waitMs" min:"1" doc:"The limit of a /sleep or /await row."`
	ReviewMs     Millis `json:"reviewMs" min:"1" doc:"The limit of a plan's review."`
	LoginMs      Millis `json:"loginMs" min:"1" doc:"The limit of a login to a provider."`
	PatienceMs   Millis `json:"patienceMs" min:"1" doc:"How long pi may take to start or to stop before it is ended."`
	RetryForMs   Millis `json:"retryForMs" min:"0" doc:"How long a run is retried during a provider's outage. 0 never retries."`
	RetryFirstMs Millis `json:"retryFirstMs" min:"1" doc:"The first delay of those retries. Later ones grow."`
}

// Notify says where notices go.
type Notify struct {
	Webhook string `json:"webhook" format:"uri" doc:"An http or https address that gets each notice."`
}

// Retention bounds what is stored.
type Retention struct {
	HistoryRows    int `json:"historyRows" min:"1" doc:"Past rows kept for each session."`
	TraceEntries   int `json:"traceEntries" min:"1" doc:"Verdicts kept for each session."`
	AttachmentDays int `json:"attachmentDays" min:"1" doc:"Days that an attachment is kept."`
	StandaloneDays int `json:"standaloneDays" min:"1" doc:"Days that pier pi keeps the verdicts and past rows of an unused session."`
	CheckpointMB   int `json:"checkpointMB" min:"1" doc:"Megabytes of checkpoints kept for each repository. The oldest go first."`
}

// Default returns the settings of an empty file.
func Default() *Config {
	const second, minute, hour Millis = 1000, 60 * 1000, 60 * 60 * 1000
	return &Config{
		Mode:       gate.Auto,
		Sandbox:    true,
		Unattended: Unattended{GateTimeoutMs: 30 * second, DialogTimeoutMs: 10 * minute},
		Queue:      Queue{SteeringMode: queue.OneAtATime, FollowUpMode: queue.OneAtATime, RequestsPerRow: 500},
		Workers:    Workers{Max: 16, IdleMs: 5 * minute},
		Cluster:    Cluster{LeaseMs: 10 * second},
		Deadlines: Deadlines{
			ShellMs: 30 * minute, ToolMs: 2 * hour, StallMs: 20 * minute, VerifyMs: 30 * minute, WaitMs: 8 * hour, ReviewMs: 2 * minute,
			LoginMs: 15 * minute, PatienceMs: 10 * second, RetryForMs: 8 * hour, RetryFirstMs: minute,
		},
		Retention: Retention{HistoryRows: 10_000, TraceEntries: 10_000, AttachmentDays: 30, StandaloneDays: 90, CheckpointMB: 1000},
	}
}

// Limit returns the mode in force for a session that chose mode.
func (c *Config) Limit(mode gate.Mode) gate.Mode {
	if c.ceiling != "" && c.ceiling.Stricter(mode) {
		return c.ceiling
	}
	return mode
}

// Rules returns the rules for a session that chose mode, to be judged in
// Limit(mode). Being moved to a stricter mode must never open anything, so the
// restrictions of the chosen mode stay, as do those of the modes it came from,
// and a call is allowed only by a rule that both the chosen and the limited
// mode have, or that the project has.
func (c *Config) Rules(mode gate.Mode, cameFrom ...gate.Mode) gate.Rules {
	rules := gate.Rules{Deny: slices.Clone(c.Deny), HighConsequence: slices.Clone(c.HighConsequence)}
	limited := c.Limit(mode)
	for _, m := range append(slices.Compact([]gate.Mode{mode, limited}), cameFrom...) {
		rules.Deny = append(rules.Deny, c.Modes.of(m).Deny...)
		rules.HighConsequence = append(rules.HighConsequence, c.Modes.of(m).HighConsequence...)
	}
	rules.Allow = slices.Clone(c.Modes.of(mode).Allow)
	if limited != mode {
		shared := c.Modes.of(limited).Allow
		rules.Allow = slices.DeleteFunc(rules.Allow, func(rule string) bool { return !slices.Contains(shared, rule) })
	}
	if limited != gate.Plan {
		rules.Allow = append(rules.Allow, c.project.Allow...)
	}
	return rules
}
