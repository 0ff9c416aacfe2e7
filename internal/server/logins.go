package server

import (
	"context"

	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/login"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/sandbox/confine"
)

func newLogins(o Options, settings *config.Source, p *probe, node *cluster.Node) *login.Desk {
	return &login.Desk{Options: login.Options{
		Settings: settings.Get, Node: node.Address(),
		Start: func(ctx context.Context) (*pi.Process, func(), error) {
			defer confine.BeforeLoading(o.DataDir, o.Cwd)()
			return p.pool.Apart(ctx, o.Cwd)
		},
		Changed: func(hasModel bool) {
			p.pool.FollowLogins()
			p.learn(hasModel)
		},
	}}
}
