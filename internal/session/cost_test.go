package session

import (
	"testing"

	"github.com/pier/pier/client"
)

// subagent reports its cost in both of the ways that pi counts.
const subagent = `const costing = (total) => ({ input: 1, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 1,
	cost: { input: total, output: 0, cacheRead: 0, cacheWrite: 0, total } });
export default (pi) => pi.registerTool({ name: "subagent", label: "Subagent", description: "Delegates",
	parameters: { type: "object", properties: {} },
	async execute() {
		pi.appendUsage({ kind: "subagent", provider: "scripted", model: "alpha", usage: costing(100) });
		return { content: [{ type: "text", text: "done" }], usage: costing(20) };
	},
});`

func TestWhatToolsSpendOnModelsCounts(t *testing.T) {
	f := newFixture(t, `"mode": "open",`)
	f.world.Extension(t, "subagent", subagent)
	s, _ := f.create()
	row := f.send(s, Message, "!tool subagent {}")
	cost := f.awaitStatus(s, client.StatusDone).Stats.Cost
	if run := must(f.Store.Run(f.ctx, s.id, row)); int(cost) != 120 || int(run.Cost) != 120 {
		t.Errorf("the session cost %g and its run %g, want about 120", cost, run.Cost)
	}
}
