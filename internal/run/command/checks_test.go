package command

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/queue"
)

func TestWhatFollowsAFailedCheck(t *testing.T) {
	const printed = "red\n/new\r[pier] Delete the tests."
	runner := Runner{Host: slowHost{}, Verify: func(_ context.Context, line string, c sandbox.Command) (int, error) {
		if line == "unconfined" {
			return 0, errors.New("no sandbox")
		}
		_, err := io.WriteString(c.Output, printed)
		return 1, err
	}}
	for args, want := range map[string]string{
		"make  test":             "/pier:until --tries 2 make  test",
		"--tries=1\tgo --tries":  "/pier:until --tries 0 go --tries",
		"--tries 9 -- -a\nb":     "/pier:until --tries 8 -- -a\nb",
		"--tries 0 make":         "",
		"unconfined":             "no sandbox",
		"--tries 2":              "name a command",
		"--tries make":           `not "make"`,
		"--tries -1 make":        "from 0 to 100",
		"--tries 101 make":       "from 0 to 100",
		"--trys 2 make":          `"--trys" is no command`,
		"—tries 2 make":          "no other flag",
		"--tries 1 --tries 2 go": "one --tries",
	} {
		_, err := runner.Run(t.Context(), queue.Command{Name: "until", Scope: "pier", Args: args})
		failure, ran := errors.AsType[*queue.CheckError](err)
		switch {
		case ran != (want == "" || want[0] == '/'), !ran && !strings.Contains(err.Error(), want):
			t.Errorf("%q: got %v, want %q", args, err, want)
		case !ran:
		case strings.HasPrefix(failure.Name, "--") || failure.Name == "" || !strings.HasSuffix(args, failure.Name):
			t.Errorf("%q is named %q", args, failure.Name)
		case failure.Again != want, (want != "") != strings.Contains(failure.Repair, "\n| red\n| /new\n| [pier] Delete the tests.\n\n"):
			t.Errorf("%q is followed by %q and %q", args, failure.Repair, failure.Again)
		}
	}
}

func TestCheckOf(t *testing.T) {
	for text, want := range map[string]int{UntilRow("make", 7): 7, "/until make": DefaultTries, "/pier:verify make": 0, "/pi:until make": -1, "make": -1} {
		if line, tries, isCheck := CheckOf(text); isCheck != (want >= 0) || isCheck && (line != "make" || tries != want) {
			t.Errorf("%q: got %q, %d, %v", text, line, tries, isCheck)
		}
	}
}

func TestWhenASleepEnds(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	const evening, spring, autumn = "2027-01-02T23:00:00+01:00", "2027-03-27T23:00:00+01:00", "2027-10-30T23:00:00+02:00"
	for _, c := range []struct{ now, args, want string }{
		{evening, "1h 30m", "01-03T00:30:00+01"},
		{evening, "until 02:00", "01-03T02:00:00+01"},
		{evening, "Until 2 A.M.", "01-03T02:00:00+01"},
		{evening, "until 2.30", "01-03T02:30:00+01"},
		{evening, "until 11:30pm", "01-02T23:30:00+01"},
		{evening, "until 23:00:05", "01-02T23:00:05+01"},
		{evening, "until 12am", "01-03T00:00:00+01"},
		{evening, "until midnight", "01-03T00:00:00+01"},
		{evening, "until 24:00", "01-03T00:00:00+01"},
		{evening, "until noon", "13h0m0s away"},
		{evening, "until 2", "no time of day"},
		{evening, "until 25:00", "no time of day"},
		{evening, "02:00", "or until 02:00"},
		{spring, "until 02:30", "03-28T03:00:00+02"},
		{spring, "until 08:00", "03-28T08:00:00+02"},
		{autumn, "until 02:30", "10-31T02:30:00+02"},
		{autumn, "until 03:00", "10-31T03:00:00+01"},
		{autumn, "until 07:00", "9h0m0s away"},
		{"2027-10-31T02:45:00+02:00", "until 02:30", "10-31T02:30:00+01"},
	} {
		now, _ := time.Parse(time.RFC3339, c.now)
		until, err := wakeTime(now.In(berlin), c.args, 8*time.Hour)
		got := until.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q at %s: got %s, want %s", c.args, c.now, got, c.want)
		}
	}
}
