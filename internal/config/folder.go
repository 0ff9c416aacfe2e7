package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/internal/util/sidetree"
)

// FolderFile is the name of a folder's own settings.
const FolderFile = ".pier.json"

// For returns the user's settings, tightened by the .pier.json of cwd and of
// each folder above it. A broken one keeps its last good version. If it never
// had one, nobody knows what it forbids: that is an error, and nothing may run.
// A worktree also has the settings of its project, and a link those of where it leads.
func (s *Source) For(cwd string) (*Config, error) {
	cwd, err := filepath.Abs(cwd)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user.refresh()
	c := s.user.good
	project, _ := sidetree.Project(cwd)
	actual := projectKey(cwd)
	if len(c.Projects) > 0 {
		own := *c
		for _, key := range slices.Compact([]string{cwd, cmp.Or(project, cwd), actual}) {
			own.project.Allow = append(own.project.Allow, c.Projects[key].Allow...)
			own.project.Worktree = cmp.Or(own.project.Worktree, c.Projects[key].Worktree)
		}
		c = &own
	}
	var applied []string // the folders, by their real paths
	for _, dir := range atAndAbove(cwd, project, actual) {
		path := filepath.Join(dir, FolderFile)
		f := s.folders[path]
		if f == nil {
			f = &file{path: path}
		}
		if f.refresh(); f.absent() {
			delete(s.folders, path)
			continue
		}
		if s.folders[path] = f; f.good == nil {
			return nil, f.problem
		}
		if resolved, _ := filepath.EvalSymlinks(dir); resolved == "" || !slices.Contains(applied, resolved) {
			applied, c = append(applied, resolved), tighten(*c, f)
		}
	}
	return c, nil
}

func atAndAbove(folders ...string) (all []string) {
	for _, dir := range folders {
		for ; dir != "" && !slices.Contains(all, dir); dir = filepath.Dir(dir) {
			all = append(all, dir)
		}
	}
	return all
}

// projectKey is the name of a folder in Projects, by whichever link it was reached. A worktree has its project's.
func projectKey(cwd string) string {
	if resolved, err := filepath.EvalSymlinks(cwd); err == nil {
		project, _ := sidetree.Project(resolved)
		return cmp.Or(project, resolved)
	}
	return filepath.Clean(cwd)
}

// tighten applies what a folder's file restricts, and notes the rest as ignored.
func tighten(c Config, f *file) *Config {
	folder := f.good
	c.Deny = slices.Concat(c.Deny, folder.Deny)
	c.HighConsequence = slices.Concat(c.HighConsequence, folder.HighConsequence)
	for mode, lists := range c.Modes.all() {
		lists.Deny = slices.Concat(lists.Deny, folder.Modes.of(mode).Deny)
		lists.HighConsequence = slices.Concat(lists.HighConsequence, folder.Modes.of(mode).HighConsequence)
	}
	var ignored []string
	for _, key := range f.keys {
		switch key[strings.LastIndex(key, ".")+1:] {
		case "$schema", "deny", "highConsequence":
		case "mode":
			c.ceiling = c.Limit(folder.Mode)
			c.Mode = c.Limit(c.Mode)
		case "gateTimeoutMs":
			c.Unattended.GateTimeoutMs = min(c.Unattended.GateTimeoutMs, folder.Unattended.GateTimeoutMs)
		case "dialogTimeoutMs":
			c.Unattended.DialogTimeoutMs = min(c.Unattended.DialogTimeoutMs, folder.Unattended.DialogTimeoutMs)
		case "continue":
			c.Unattended.Continue = c.Unattended.Continue && folder.Unattended.Continue
		default:
			ignored = append(ignored, key)
		}
	}
	c.Notes = slices.Clone(c.Notes)
	if ignored != nil {
		c.Notes = append(c.Notes, fmt.Sprintf("%s can only tighten, so pier ignores its %s", f.path, strings.Join(ignored, ", ")))
	}
	if f.problem != nil {
		c.Notes = append(c.Notes, stale(f.problem).Error())
	}
	return &c
}
