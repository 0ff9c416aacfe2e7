package approval

import (
	"fmt"
	"slices"

	"github.com/pier/pier/internal/approval/dialog"
)

// remember adds the rules that pass this call, and no other.
func (a *Approver) remember(howLong string, j judgement) error {
	var err error
	switch {
	case len(j.Suggest) == 0:
	case howLong == dialog.ForSession:
		err = a.change(func(s *State) {
			for _, rule := range j.Suggest {
				if !slices.Contains(s.Grants, rule) {
					s.Grants = append(s.Grants, rule)
				}
			}
		})
	case howLong == dialog.Always:
		err = a.options.Config.Allow(a.options.Env().Cwd, j.Suggest)
	}
	if err != nil {
		return fmt.Errorf("this yes cannot be remembered, but you can still allow it once: %w", err)
	}
	return nil
}

func remembered(howLong string, rules []string) string {
	switch {
	case howLong == "":
		return ""
	case len(rules) == 0:
		return ", only once, because no allow rule can pass this call"
	case howLong == dialog.ForSession:
		return ", and remembered for this session"
	}
	return ", and added to the settings for this project"
}
