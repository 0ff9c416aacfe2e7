package approval

import (
	"cmp"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
)

// Try judges a call as a new session in env.Cwd would, in the chosen mode or
// else the default one. It runs and records nothing. sandboxed says whether that session has a sandbox.
func Try(source *config.Source, env gate.Env, chosen gate.Mode, call gate.Call) (_ client.GateVerdict, sandboxed bool, err error) {
	settings, err := source.For(env.Cwd)
	if err != nil {
		return client.GateVerdict{}, false, err
	}
	chosen = cmp.Or(chosen, settings.Mode)
	policy, err := gate.Compile(settings.Rules(chosen))
	if err != nil {
		return client.GateVerdict{}, false, err
	}
	mode := settings.Limit(chosen)
	env = WithSandbox(env, settings, mode)
	v := policy.Judge(env, mode, call)
	return client.GateVerdict{
		Kind: string(v.Kind), Mode: string(mode), Source: v.Source, Pattern: v.Pattern, Reason: v.Reason, Suggest: v.Suggest,
		Confined: call.Tool == "bash" && v.Kind != gate.Deny && env.Sandboxed && !v.Outside,
	}, env.Sandboxed, nil
}
