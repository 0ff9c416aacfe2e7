package scripted

import (
	_ "embed"
	"regexp"
	"slices"
)

// Night is the demo's plan. One task passes, one stays red, one needs a repair and one wants to push.
//
//go:embed project/tasks.md
var Night string

// nightParts are what the model does in that night. The first cue that a message matches gives the script.
var nightParts = []struct {
	cue    *regexp.Regexp
	script string
}{
	{regexp.MustCompile(`^Add Saturday's tide`),
		"!bash echo Saturday,10:02,4.5 >>tides.csv\n!say Saturday's tide is in the table."},
	{regexp.MustCompile(`(?s)^Add the solstice's tide.*it was set aside`),
		"!bash grep -v Solstice tides.csv >new.csv; echo Solstice,11:30,4.9 >>new.csv; mv new.csv tides.csv\n!say This time my script has a height: 4.9 m."},
	{regexp.MustCompile(`^Add the solstice's tide`),
		"!bash echo Solstice,11:30 >>tides.csv\n!say I added the time, but found no height."},
	{regexp.MustCompile(`(?s)^\[pier\] Repair.*FAIL Solstice`),
		"!say No file here gives that height, and I will not make one up."},
	{regexp.MustCompile(`^Add Sunday's tide`),
		"!bash echo Sunday,10:48 >>tides.csv\n!say Sunday's tide is in the table."},
	{regexp.MustCompile(`(?s)^\[pier\] Repair.*FAIL Sunday`),
		"!bash sed 's/^Sunday.*/&,4.2/' tides.csv >new.csv; mv new.csv tides.csv\n!say I had left out Sunday's height. It is there now."},
	{regexp.MustCompile(`^Push the new tides`),
		"!bash git push origin HEAD\n!say I asked to push the branch."},
}

// withNightScripts puts a script in the place of each message that belongs to the night.
func withNightScripts(r Request) Request {
	r.Messages = slices.Clone(r.Messages)
	for i, m := range r.Messages {
		for _, part := range nightParts {
			if m.Role == "user" && part.cue.MatchString(m.Text) {
				r.Messages[i].Text = part.script
				break
			}
		}
	}
	return r
}
