package api

import (
	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/session"
)

func repair(x exchange, s *session.Session, _ *optional[empty]) (client.Accepted, error) {
	rowID, err := s.Repair(x.Context(), requestID(x.Request))
	return client.Accepted{OK: true, RowID: rowID}, err
}
