package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// PostgreSQL loses a notification only together with the connection that
// listened. So the listener checks its connection whenever it is quiet, and
// after each new one tells the watchers that anything may have changed.

const (
	channel        = "pier"
	reconnectDelay = 250 * time.Millisecond
)

func (db *postgres) announce(w *script, sessionID string) {
	w.exec(`SELECT pg_notify('`+channel+`', $1)`, db.process+" "+sessionID)
}

// listen returns once changes are heard, and goes on until the store closes.
func (db *postgres) listen(ctx context.Context, config *pgx.ConnConfig, changed func(string)) error {
	conn, err := subscribe(ctx, config)
	if err != nil {
		return err
	}
	ctx, db.stopListening = context.WithCancel(context.Background())
	db.listening.Go(func() {
		for {
			db.relay(ctx, conn, changed)
			for conn = nil; conn == nil; conn, _ = subscribe(ctx, config) {
				select {
				case <-ctx.Done():
					return
				case <-time.After(reconnectDelay):
				}
			}
			// The pools' connections are as old as the one that broke.
			db.Reset()
			db.writer.Reset()
			changed(anything)
		}
	})
	return nil
}

func subscribe(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// relay passes other processes' changes on until the connection fails.
func (db *postgres) relay(ctx context.Context, conn *pgx.Conn, changed func(string)) {
	defer conn.Close(ctx)
	hear := func(ctx context.Context) error {
		heard, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if process, sessionID, _ := strings.Cut(heard.Payload, " "); process != db.process {
			changed(sessionID)
		}
		return nil
	}
	patiently := func(step func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return step(ctx)
	}
	for ctx.Err() == nil {
		err := patiently(hear)
		if pgconn.Timeout(err) {
			err = patiently(conn.Ping)
		}
		if err != nil {
			return
		}
	}
}
