package api

import (
	"errors"

	"github.com/pier/pier/client"
)

func (a *API) addSchedule(exchange, *body[client.NewSchedule]) (out client.Schedule, err error) {
	return out, errors.ErrUnsupported
}

func (a *API) listSchedules(exchange, *nothing) (out client.ScheduleList, err error) {
	return out, errors.ErrUnsupported
}

func (a *API) removeSchedule(exchange, *nothing) (out client.Done, err error) {
	return out, errors.ErrUnsupported
}

func (a *API) fireSchedule(exchange, *nothing) (out client.Firing, err error) {
	return out, errors.ErrUnsupported
}
