package client

import (
	"context"
	"net/http"
)

// Nodes are the machines of a cluster, by their advertised addresses. A lone pier has none.
//
// Settings and logins are each node's own. The methods for them take a node; if it is empty, the one that answers is meant.
type Nodes struct {
	Nodes []string `json:"nodes"`
	Self  string   `json:"self,omitempty" doc:"The node that answered."`
}

// Settings are those of one node's file.
type Settings struct {
	Path     string         `json:"path"`
	Cwd      string         `json:"cwd" doc:"The folder in which that node was started."`
	Values   map[string]any `json:"values" doc:"Every setting but the rules, by its dotted key. Of notify.webhook, only enough to recognise it."`
	Revision string         `json:"revision" doc:"Changes when one of the values does."`
	Rules    []Rule         `json:"rules"`
	Problem  string         `json:"problem,omitempty" doc:"Why the file is not in force, and cannot be changed. These are then its last good settings."`
}

// Rule is a rule of the gate, and where it holds: in every mode, unless it names a mode or a project.
type Rule struct {
	List    string `json:"list" enum:"allow,highConsequence,deny"`
	Mode    string `json:"mode,omitempty" enum:"plan,ask,auto,open"`
	Project string `json:"project,omitempty" doc:"A folder's absolute path. It takes only allow rules."`
	Text    string `json:"text"`
}

// SettingsPatch changes the settings file, wholly or not at all.
type SettingsPatch struct {
	Revision string         `json:"revision,omitempty" doc:"If the values no longer have this revision, the patch gets 409."`
	Set      map[string]any `json:"set,omitempty" doc:"New values, by their dotted keys."`
	Remove   []Rule         `json:"remove,omitempty" maxItems:"1000"`
	Add      []Rule         `json:"add,omitempty" maxItems:"1000"`
}

// GateQuestion is a shell command to judge.
type GateQuestion struct {
	Command string `json:"command" minLength:"1"`
	Cwd     string `json:"cwd" doc:"An absolute path."`
	Mode    string `json:"mode,omitempty" enum:"plan,ask,auto,open" doc:"That of new sessions unless set."`
}

// GateVerdict is what the gate would say of a call.
type GateVerdict struct {
	Kind     string   `json:"kind" enum:"allow,defer,deny"`
	Mode     string   `json:"mode" enum:"plan,ask,auto,open" doc:"The mode in force, which the folder may have tightened."`
	Source   string   `json:"source"`
	Pattern  string   `json:"pattern,omitempty"`
	Reason   string   `json:"reason"`
	Suggest  []string `json:"suggest,omitempty" doc:"The allow rules that would pass it."`
	Confined bool     `json:"confined" doc:"A shell call runs in the sandbox, if it runs."`
}

// Nodes lists the cluster's nodes.
func (c *Client) Nodes(ctx context.Context) (Nodes, error) { return get[Nodes](ctx, c, "nodes") }

// Settings returns the settings in force.
func (c *Client) Settings(ctx context.Context, node string) (Settings, error) {
	return get[Settings](ctx, c, "settings"+query("node", node))
}

// ChangeSettings edits the settings file, and returns the result.
func (c *Client) ChangeSettings(ctx context.Context, node string, patch SettingsPatch) (Settings, error) {
	return call[Settings](ctx, c, http.MethodPatch, "settings"+query("node", node), patch)
}

// CheckCommand says whether a command would run, ask or be denied. It runs nothing.
func (c *Client) CheckCommand(ctx context.Context, node string, question GateQuestion) (GateVerdict, error) {
	return post[GateVerdict](ctx, c, "gate/check"+query("node", node), question)
}
