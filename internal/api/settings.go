package api

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/session"
)

const (
	webhookKey = "notify.webhook"
	// elided stands for what is left out of the webhook's address.
	elided = "…"
)

func (a *API) listNodes(x exchange, _ *nothing) (client.Nodes, error) {
	addresses, err := stored(a.Node.Addresses(x.Context()))
	return client.Nodes{Nodes: addresses, Self: a.Node.Address()}, err
}

func (a *API) getSettings(exchange, *nothing) (client.Settings, error) {
	source := a.Sessions.Config
	c := source.Get()
	settings := client.Settings{Path: source.Path(), Cwd: a.Info().Cwd, Values: c.Values(), Revision: c.Revision()}
	settings.Values[webhookKey] = recognisable(c.Notify.Webhook)
	settings.Rules = converted(c.AllRules(), func(r config.Rule) client.Rule { return client.Rule(r) })
	if err := source.Problem(); err != nil {
		settings.Problem = err.Error()
	}
	return settings, nil
}

// recognisable cuts a webhook's address down to its scheme and domain. The secret may be in the path or in a subdomain.
func recognisable(address string) string {
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return ""
	}
	host := u.Host
	if labels := strings.Split(host, "."); len(labels) > 2 && net.ParseIP(u.Hostname()) == nil {
		host = elided + strings.Join(labels[len(labels)-2:], ".")
	}
	return u.Scheme + "://" + host + "/" + elided
}

func (a *API) changeSettings(x exchange, in *body[client.SettingsPatch]) (client.Settings, error) {
	patch, rule := in.Body, func(r client.Rule) config.Rule { return config.Rule(r) }
	if address, _ := patch.Set[webhookKey].(string); strings.Contains(address, elided) {
		return client.Settings{}, problem.Invalid(webhookKey, "%s must be the whole address", webhookKey)
	}
	err := a.Sessions.Config.Apply(config.Change{
		Revision: patch.Revision, Set: patch.Set, Remove: converted(patch.Remove, rule), Add: converted(patch.Add, rule),
	})
	if refused, ok := errors.AsType[*config.ValueError](err); ok {
		return client.Settings{}, problem.Invalid(refused.Key, "%v", refused)
	} else if err != nil { // the file has changed, is broken or cannot be written
		return client.Settings{}, conflict(err)
	}
	return a.getSettings(x, nil)
}

func conflict(err error) error {
	return problem.New(http.StatusConflict, client.CodeConflict, "%v", err)
}

func converted[From, To any](list []From, convert func(From) To) []To {
	all := make([]To, len(list))
	for i, item := range list {
		all[i] = convert(item)
	}
	return all
}

func (a *API) checkCommand(_ exchange, in *body[client.GateQuestion]) (client.GateVerdict, error) {
	if err := session.CheckFolder(in.Body.Cwd); err != nil {
		return client.GateVerdict{}, err
	}
	env := a.Sessions.Gate
	env.Cwd = filepath.Clean(in.Body.Cwd)
	verdict, _, err := approval.Try(a.Sessions.Config, env, gate.Mode(in.Body.Mode), gate.ShellCall(in.Body.Command))
	if err != nil { // the folder's own settings are broken
		return verdict, problem.Invalid("cwd", "%v", err)
	}
	return verdict, nil
}
