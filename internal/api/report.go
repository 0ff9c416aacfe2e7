package api

import "github.com/pier/pier/client"

func (a *API) getReport(x exchange, _ *nothing) (client.Report, error) {
	return a.Sessions.Report(x.Context(), x.PathValue("id"))
}
