package api

import (
	"strconv"

	"github.com/pier/pier/client"
)

func (a *API) listJobs(x exchange, _ *nothing) (client.JobList, error) {
	return a.Sessions.Jobs(x.Context(), x.PathValue("id"))
}

func (a *API) endJobs(x exchange, _ *nothing) (client.Done, error) {
	return done, a.Sessions.EndJobs(x.Context(), x.PathValue("id"))
}

func (a *API) endJob(x exchange, _ *nothing) (client.Done, error) {
	pid, err := strconv.Atoi(x.PathValue("job"))
	if err != nil {
		return done, missing("job")
	}
	return done, a.Sessions.EndJob(x.Context(), x.PathValue("id"), pid)
}
