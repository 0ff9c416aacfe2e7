package api

import (
	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
)

func restore(x exchange, s *session.Session, in *optional[client.Restore]) (client.Restored, error) {
	return s.Restore(x.Context(), x.PathValue("row"), in.value())
}
