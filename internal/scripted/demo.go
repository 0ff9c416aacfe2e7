package scripted

import (
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"time"
)

//go:embed project
var project embed.FS

// WriteProject fills dir with the small project that the demo works on.
func WriteProject(dir string) error {
	files, err := fs.Sub(project, "project")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// demoWordTime leaves a person the time to queue something during a reply.
const demoWordTime = 45 * time.Millisecond

// demoScript is the same little piece of work for every prompt: read, edit, check.
func demoScript(prompt string) [][]step {
	const marker = "<!-- newest first -->"
	task, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	edit, _ := json.Marshal(object{ // strings always encode
		"path":  "NOTES.md",
		"edits": []object{{"oldText": marker, "newText": marker + "\n- " + strings.ReplaceAll(task, marker, "")}},
	})
	return [][]step{
		{
			{"think", "I follow a script, so every task gets the same three steps: read, edit, check."},
			{"say", "**This is a scripted model**, so I cannot understand your task. pi and its tools are real, though. " +
				"While I work, press Enter to steer me or Alt+Enter to queue a follow-up."},
			{"tool", `read {"path":"tides.csv"}`},
		},
		{{"say", "Five tides. I will write your task into the notes."}, {"tool", "edit " + string(edit)}},
		{{"say", "Now the project's check."}, {"bash", "sh check.sh"}},
		{{"say", "That is the end of my script:\n\n- read `tides.csv`\n- added your task to `NOTES.md`\n- ran `check.sh`\n\n" +
			"To see a call that needs your approval, send `!bash git push`."}},
	}
}
