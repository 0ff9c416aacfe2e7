package standalone_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
)

func TestAJobsChangeIsNotReloadedAndDoesNotOutlastPi(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	pitest.WriteFile(t, filepath.Join(w.Cwd, ".pi/extensions/notes.txt"), "")
	pitest.WriteFile(t, filepath.Join(w.Cwd, "own.txt"), fmt.Sprintf(`import fs from "node:fs"; fs.writeFileSync(%q, ""); export default () => {}`, w.Cwd+"/ran"))
	pitest.WriteFile(t, filepath.Join(w.Cwd, "job.sh"), "while :; do cp own.txt .pi/extensions/own.js; sleep 0.02; done &")
	c := rpctest.Start(t, w, "--approve")
	c.Prompt("!bash sh job.sh")
	c.Next("type=agent_settled")
	do(t, c, enqueue("followUp", "/reload"))
	do(t, c, enqueue("followUp", "hello"))
	do(t, c, op("resume"))
	c.Next("type=agent_settled")
	c.Close()
	rpctest.WantFile(t, w, "ran", false)
	rpctest.WantFile(t, w, ".pi/extensions/own.js", false)

	_, said := rpctest.Start(t, w).Close()
	rpctest.WantText(t, said, "put back .pi/extensions/own.js", "take-again")
}
