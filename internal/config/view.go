package config

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pier/pier/internal/gate"
)

// Values returns every setting that is not a list of rules, by its dotted key. The webhook among them is a secret.
func (c *Config) Values() map[string]any {
	values := map[string]any{}
	for key, f := range leaves("", reflect.TypeFor[Config]()) {
		if kind := f.Type.Kind(); kind != reflect.Slice && kind != reflect.Map && key != "$schema" {
			values[key] = reflect.ValueOf(*c).FieldByIndex(f.Index).Interface()
		}
	}
	return values
}

// Rule is a rule of the user's file, and where it stands.
type Rule struct {
	// List is allow, highConsequence or deny.
	List string
	// A rule with neither a Mode nor a Project holds in every mode.
	Mode, Project string
	Text          string
}

// AllRules lists the rules of every mode, then each mode's, then each project's.
func (c *Config) AllRules() (rules []Rule) {
	add := func(mode, project string, lists Lists) {
		for _, list := range fieldsOf(reflect.TypeFor[Lists]()) {
			for _, text := range reflect.ValueOf(lists).FieldByIndex(list.Index).Interface().([]string) {
				rules = append(rules, Rule{list.name, mode, project, text})
			}
		}
	}
	add("", "", Lists{Deny: c.Deny, HighConsequence: c.HighConsequence})
	for _, mode := range []gate.Mode{gate.Plan, gate.Ask, gate.Auto, gate.Open} {
		add(string(mode), "", c.Modes.of(mode))
	}
	for _, folder := range slices.Sorted(maps.Keys(c.Projects)) {
		add("", folder, Lists{Allow: c.Projects[folder].Allow})
	}
	return rules
}

// checkPlace refuses a rule for a list that the file cannot have.
func (r Rule) checkPlace() error {
	switch {
	case !slices.Contains([]string{"allow", "highConsequence", "deny"}, r.List):
		return &ValueError{"list", "must be allow, highConsequence or deny"}
	case r.Project != "" && (r.Mode != "" || r.List != "allow"):
		return &ValueError{"project", "takes only allow rules, and no mode"}
	case r.Project == "" && r.Mode == "" && r.List == "allow":
		return &ValueError{"mode", "or a project is needed for an allow rule"}
	}
	return nil
}

// path names the members that lead to the rule's list.
func (r Rule) path() []string {
	switch {
	case r.Project != "":
		return []string{"projects", filepath.Clean(r.Project), r.List}
	case r.Mode != "":
		return []string{"modes", r.Mode, r.List}
	}
	return []string{r.List}
}
