package api

import "github.com/pier/pier/client"

func (a *API) addSchedule(x exchange, in *body[client.NewSchedule]) (client.Schedule, error) {
	return stored(a.Schedules.Add(x.Context(), requestID(x.Request), in.Body))
}

func (a *API) listSchedules(x exchange, _ *nothing) (client.ScheduleList, error) {
	list, err := stored(a.Schedules.List(x.Context()))
	return client.ScheduleList{Schedules: list}, err
}

func (a *API) removeSchedule(x exchange, _ *nothing) (client.Done, error) {
	return stored(done, a.Schedules.Remove(x.Context(), x.PathValue("schedule")))
}

func (a *API) fireSchedule(x exchange, _ *optional[empty]) (client.Firing, error) {
	return stored(a.Schedules.Fire(x.Context(), x.PathValue("schedule"), requestID(x.Request)))
}
