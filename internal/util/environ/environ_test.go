package environ

import (
	"slices"
	"strings"
	"testing"
)

func TestGetReturnsTheLastSetting(t *testing.T) {
	pairs := []string{"A=first", "AB=other", "A=x=y", "EMPTY=1", "EMPTY="}
	for name, want := range map[string]string{"A": "x=y", "AB": "other", "EMPTY": "", "B": ""} {
		if got := Get(pairs, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestWithoutSecrets(t *testing.T) {
	pairs := []string{"PIER_TOKEN=1", "PIER_TOKENS=2", "PIER_DB=3", "PIER_TOKEN=4"}
	if got := WithoutSecrets(pairs); !slices.Equal(got, []string{"PIER_TOKENS=2"}) || pairs[0] != "PIER_TOKEN=1" {
		t.Errorf("got %q, and the argument is now %q", got, pairs)
	}
	if WithoutSecrets(nil) == nil {
		t.Error("a child that is given nil inherits everything")
	}
}

func TestNothingWaitsForAPerson(t *testing.T) {
	pairs := slices.Grow([]string{"GIT_EDITOR=vim", "EDITOR=vim"}, 20)
	unattended, unprompted := Unattended(pairs), Unprompted(pairs)
	for _, c := range []struct {
		pairs []string
		want  string
	}{{pairs[:cap(pairs)], "vim vim"}, {unprompted, "true vim"}, {unattended, "true false"}} {
		if got := Get(c.pairs, "GIT_EDITOR") + " " + Get(c.pairs, "EDITOR"); got != c.want {
			t.Errorf("the editors are %q, want %q", got, c.want)
		}
	}
}

func TestOfCaller(t *testing.T) {
	for name, c := range map[string]struct{ caller, server, want string }{
		"the caller's values, sorted": {"STAGE=old B=x=y STAGE=test A=", "STAGE=prod ONLY=1", "A= B=x=y STAGE=test"},
		"the server's places": {
			"HOME=/c TMPDIR=/c PI_CODING_AGENT_DIR=/c PI_CODING_AGENT_SESSION_DIR=/c", "HOME=/s PI_CODING_AGENT_DIR=/s", "HOME=/s PI_CODING_AGENT_DIR=/s",
		},
		"pi's settings and keys are lent": {"A=1", "PI_OFFLINE=1 OPENAI_API_KEY=s HF_TOKEN=s", "A=1 HF_TOKEN=s OPENAI_API_KEY=s PI_OFFLINE=1"},
		"the caller's own come first":     {"OPENAI_API_KEY=c PI_OFFLINE=", "OPENAI_API_KEY=s PI_OFFLINE=1", "OPENAI_API_KEY=c PI_OFFLINE="},
		"other keys are not lent":         {"A=1", "STRIPE_API_KEY=s GITHUB_TOKEN=s OPENAI_ORG=s", "A=1"},
		"pier's secrets are nobody's":     {"A=1 PIER_TOKEN=c PIER_DB=c", "PIER_TOKEN=s PIER_DB=s", "A=1"},
		"what a shell keeps changing":     {"A=1 _=/bin/pier PWD=/c OLDPWD=/ SHLVL=2", "PWD=/s", "A=1"},
	} {
		if got := strings.Join(OfCaller(strings.Fields(c.caller), strings.Fields(c.server)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
