package providers

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
)

// Dollars for a million tokens.
const inputPrice, outputPrice, cacheReadPrice, cacheWritePrice = 3, 15, 0.3, 3.75

func TestKeysAreTakenAsTypedAndUsageIsPriced(t *testing.T) {
	t.Parallel()
	w, provider := pitest.New(t), newStandIn(t)
	models := fmt.Sprintf(`"models": [{"id": "m", "contextWindow": 200000, "maxTokens": 8192, "cost": {"input": %v, "output": %v, "cacheRead": %v, "cacheWrite": %v}}]`,
		inputPrice, outputPrice, cacheReadPrice, cacheWritePrice)
	pitest.WriteFile(t, filepath.Join(w.AgentDir, "models.json"), fmt.Sprintf(`{"providers": {
		"messages": {"api": "anthropic-messages", "baseUrl": "%[1]s/own", %[2]s},
		"responses": {"api": "openai-responses", "baseUrl": "%[1]s/own/v1", %[2]s}
	}}`, provider.URL, models))
	f := start(t, w)
	id := f.NewSession(t)

	var tokens int64
	var cost float64
	var secrets []string
	for _, c := range []struct {
		provider, key, scheme string
		cacheWrite            int64
	}{
		{"messages", "!echo a command's output", "", cacheWriteTokens},
		{"responses", "a-$HOME-${HOME}-$$-$!-key", "Bearer ", 0}, // by now a pi is idle, and has to follow
	} {
		login := f.asked(f.begin(c.provider, "api_key"), "secret")
		f.ended(f.answer(login, "secret", c.key), client.LoginDone)
		ledgers := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "\n"+`{"promptId":%q,"value":%q}`, login.Prompt.ID, c.key)))
		secrets = append(secrets, c.key, ledgers)

		must(f.Update(f.ctx, id, client.SessionPatch{Model: new(c.provider + "/m")}))
		session := f.work(id)
		if got := provider.lastCredential(); got != c.scheme+c.key {
			t.Errorf("%s got the key %q", c.provider, got)
		}

		used := inputTokens + outputTokens + cacheReadTokens + c.cacheWrite
		price := (inputTokens*inputPrice + outputTokens*outputPrice + cacheReadTokens*cacheReadPrice + float64(c.cacheWrite)*cacheWritePrice) / 1e6
		tokens, cost = tokens+used, cost+price
		filed := lastUsage(session.SessionFile)
		if got, want := filed.Get("[input,output,cacheRead,cacheWrite,totalTokens]").Raw, fmt.Sprintf("[%d,%d,%d,%d,%d]", inputTokens, outputTokens, cacheReadTokens, c.cacheWrite, used); got != want || !near(filed.Get("cost.total").Num, price) {
			t.Errorf("%s: pi's file has %s, want %s for $%v", c.provider, filed, want, price)
		}
		if stats := session.Stats; stats.Tokens != tokens || stats.ContextTokens != used || !near(stats.Cost, cost) {
			t.Errorf("%s: the session has %+v, want %d tokens for $%v", c.provider, stats, tokens, cost)
		}
		runs := gjson.Parse(f.Raw(t, "GET /api/sessions/"+id+"/runs", "").Body)
		if !near(runs.Get("runs.0.cost").Num, price) || !near(runs.Get("totals.cost").Num, cost) {
			t.Errorf("%s: the rows are %s, want $%v of $%v", c.provider, runs, price, cost)
		}
	}

	list := must(f.Providers(f.ctx, "")).Providers
	own := list[slices.IndexFunc(list, func(p client.Provider) bool { return p.ID == "messages" })]
	if !own.Ready || own.Source != "stored" || own.Models != 1 || len(own.Methods) != 1 {
		t.Errorf("it is listed as %+v", own)
	}
	f.wantUntold(secrets...)
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func lastUsage(sessionFile string) (usage gjson.Result) {
	for line := range strings.Lines(string(must(os.ReadFile(sessionFile)))) {
		if found := gjson.Get(line, "message.usage"); found.Exists() {
			usage = found
		}
	}
	return usage
}
