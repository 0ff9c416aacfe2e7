package client

import (
	"context"
	"net/http"
)

// Preview returns the rows that Stage would add.
func (c *Client) Preview(ctx context.Context, plan Plan) (PlanPreview, error) {
	return post[PlanPreview](ctx, c, "plans/preview", plan)
}

// Repair gives the agent the output of the check that has parked the queue, and goes on. The operation skip passes over it.
func (c *Client) Repair(ctx context.Context, id string) (Accepted, error) {
	return post[Accepted](ctx, c, path("sessions", id, "repair"), struct{}{})
}

// Restore brings back the changes of a task that was set aside, and has the agent continue it.
func (c *Client) Restore(ctx context.Context, id, rowID string, how Restore) (Restored, error) {
	return post[Restored](ctx, c, path("sessions", id, "runs", rowID, "restore"), how)
}

// Report returns what a session has done, and what needs a person.
func (c *Client) Report(ctx context.Context, id string) (Report, error) {
	return get[Report](ctx, c, path("sessions", id, "report"))
}

// AddSchedule stores a schedule.
func (c *Client) AddSchedule(ctx context.Context, s NewSchedule) (Schedule, error) {
	return post[Schedule](ctx, c, "schedules", s)
}

// Schedules lists them.
func (c *Client) Schedules(ctx context.Context) ([]Schedule, error) {
	list, err := get[ScheduleList](ctx, c, "schedules")
	return list.Schedules, err
}

// RemoveSchedule deletes one. Its sessions stay.
func (c *Client) RemoveSchedule(ctx context.Context, id string) error {
	return c.act(ctx, http.MethodDelete, path("schedules", id), nil)
}

// FireSchedule starts one now, unless its last session is still at work.
func (c *Client) FireSchedule(ctx context.Context, id string) (Firing, error) {
	return post[Firing](ctx, c, path("schedules", id, "now"), struct{}{})
}
