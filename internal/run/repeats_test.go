package run

import (
	"fmt"
	"strings"
	"testing"
)

func TestRepeatsFindsShortCycles(t *testing.T) {
	times := strings.Repeat
	// Each letter is a turn's digest, and a dot is a turn without one.
	for turns, want := range map[string]string{
		times("a", 4):                       "",
		times("a", 8):                       "tell@5 give-up@8",
		times("a", 16):                      "tell@5 give-up@8 tell@13 give-up@16",
		times("ab", 8):                      "tell@10 give-up@16",
		times("aab", 8):                     "tell@15 give-up@24",
		times("abcd", 8):                    "tell@20 give-up@32",
		times("abcde", 9):                   "",
		times(".", 20):                      "",
		times("a.", 20):                     "",
		times("a", 7) + "b" + times("a", 8): "tell@5 tell@13 give-up@16",
		times("a", 5) + times("b", 8):       "tell@5 tell@10 give-up@13",
	} {
		var r repeats
		var found []string
		for i, turn := range turns {
			if finding := r.add(uint64(turn - '.')); finding != nothing {
				found = append(found, fmt.Sprint(map[bool]string{true: "tell@", false: "give-up@"}[finding == tell], i+1))
			}
		}
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%s: got %q, want %q", turns, got, want)
		}
	}
}

func TestDigestTellsRepeatsFromProgressAndPolls(t *testing.T) {
	ids := 0
	turn := func(command, output string, ms int, failed bool) uint64 {
		ids++
		return digestOf(fmt.Appendf(nil, `{"message":{"content":[{"type":"text","text":"Try %[1]d"},
			{"type":"toolCall","id":"%[1]d","name":"bash","arguments":{"command":%[2]q}}]},
			"toolResults":[{"toolCallId":"%[1]d","content":[{"type":"text","text":%[3]q}],"durationMs":%[4]d,"isError":%[5]t}]}`,
			ids, command, output, ms, failed))
	}
	first := turn("make", "12:00:01 3 failed in 1.5s, see pi-bash-0a1f", 20, true)
	for name, c := range map[string]struct {
		digest uint64
		want   string
	}{
		"other times, ids and log":        {turn("make", "12:07:44 3 failed in 980 ms, see pi-bash-77bc", 900, true), "same"},
		"a slow failure":                  {turn("make", "12:00:01 3 failed in 1.5s, see pi-bash-0a1f", 60000, true), "same"},
		"another result":                  {turn("make", "12:00:01 2 failed in 1.5s, see pi-bash-0a1f", 20, true), "other"},
		"another call":                    {turn("make all", "12:00:01 3 failed in 1.5s, see pi-bash-0a1f", 20, true), "other"},
		"a sleep that does not wait":      {turn("sleep 0; make", "", 5, true), "other"},
		"a word that contains a wait":     {turn("cat awaited.txt", "", 500, false), "other"},
		"a file that is named for a wait": {turn("node watch.test.js test/poll wait_test.go", "", 500, true), "other"},
		"a flag that waits":               {turn("gh pr checks --watch", "", 500, true), "none"},
		"a sleep":                         {turn("sleep 1; curl host", "", 1000, true), "none"},
		"a sleep on a later line":         {turn("date\nsleep 1", "", 1000, false), "none"},
		"a slow success":                  {turn("make", "", 10000, false), "none"},
		"no call":                         {digestOf([]byte(`{"message":{"content":[{"type":"text","text":"Hi"}]},"toolResults":[]}`)), "none"},
		"a result without its call":       {digestOf([]byte(`{"message":{"content":[]},"toolResults":[{}]}`)), "none"},
	} {
		got := "other"
		switch c.digest {
		case 0:
			got = "none"
		case first:
			got = "same"
		}
		if got != c.want {
			t.Errorf("%s: the digest is %s, want %s", name, got, c.want)
		}
	}
}
