package api

import (
	"errors"

	"github.com/pier/pier/client"
)

func (a *API) getReport(exchange, *nothing) (out client.Report, err error) {
	return out, errors.ErrUnsupported
}
