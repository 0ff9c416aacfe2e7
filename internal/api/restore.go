package api

import (
	"errors"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
)

func restore(exchange, *session.Session, *optional[client.Restore]) (out client.Restored, err error) {
	return out, errors.ErrUnsupported
}
