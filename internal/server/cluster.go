package server

import (
	"cmp"
	"context"
	"net"
	"os"
	"time"

	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/store"
)

// joinCluster returns nil unless other nodes can share the store.
func joinCluster(ctx context.Context, o Options, db *store.Store, settings *config.Source, pool *worker.Pool, localURL string) (*cluster.Node, error) {
	if !db.Shared() {
		return nil, nil
	}
	if host, _, _ := net.SplitHostPort(o.Listen); o.Advertise == "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		o.Log.Warn("nodes on other machines cannot reach this one until it is given --advertise", "address", localURL)
	}
	return cluster.Join(ctx, cluster.Options{
		Store: db, Advertise: cmp.Or(o.Advertise, localURL), Log: o.Log,
		Lease: func() time.Duration { return settings.Get().Cluster.LeaseMs.Duration() },
		HasFolder: func(path string) bool {
			info, err := os.Stat(path)
			return err == nil && info.IsDir()
		},
		Room: func() bool { return !o.Brief && pool.Stats().Busy < settings.Get().Workers.Max },
	})
}
