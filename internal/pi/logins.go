package pi

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// The hooks of a login. Input is pi's own record.
const (
	// HookLoginPrompt is a flow's question: Result. The flow may withdraw it.
	HookLoginPrompt HookKind = "login_prompt"
	// HookLoginNotice is something for the person to see: Release.
	HookLoginNotice HookKind = "login_notice"
)

// Providers decodes the providers and their state into list, as the API has them.
func (p *Process) Providers(ctx context.Context, list any) error {
	data, err := p.callBridge(ctx, "providers", nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, list)
}

// LogIn runs a provider's flow, "api_key" or "oauth", until pi has stored its
// result. The listener gets its hooks. A pi serves for one login only.
func (p *Process) LogIn(ctx context.Context, provider, method string) error {
	_, err := p.callBridge(ctx, "login", object{"provider": provider, "method": method})
	return err
}

// LogOut removes a provider's stored credential, if it has one.
func (p *Process) LogOut(ctx context.Context, provider string) error {
	_, err := p.callBridge(ctx, "logout", object{"provider": provider})
	return err
}

// RefreshModels has pi read its credentials again, and reports whether any model can be used.
// With fetchFor it does so for that provider, and also asks it for the account's models.
func (p *Process) RefreshModels(ctx context.Context, fetchFor string) (available bool, err error) {
	data, err := p.callBridge(ctx, "refreshModels", object{"fetchFor": fetchFor})
	if err != nil {
		return false, err
	}
	available = gjson.GetBytes(data, "available").Bool()
	p.mu.Lock()
	defer p.mu.Unlock()
	// A pi that started without a model does not choose one later.
	p.info.HasModel = available && gjson.GetBytes(data, "chosen").Bool()
	return available, nil
}
