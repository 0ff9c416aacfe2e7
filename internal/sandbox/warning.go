package sandbox

import "strings"

// Warning is what to tell whoever starts a session that should be confined. It is empty if all holds.
func (s Strength) Warning() string {
	switch {
	case !s.Holds():
		return "The sandbox does not work on this machine, so commands run with your rights and more of them ask: " + s.Problem
	case len(s.Gaps) > 0:
		return "On this machine the sandbox does not stop: " + strings.Join(s.Gaps, "; ")
	}
	return ""
}
