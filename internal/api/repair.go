package api

import (
	"errors"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
)

func repair(exchange, *session.Session, *optional[empty]) (out client.Accepted, err error) {
	return out, errors.ErrUnsupported
}
