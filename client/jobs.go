package client

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// Job is a tree of processes that a session has left running.
type Job struct {
	PID       int       `json:"pid" doc:"The process at its top, on the machine that runs the session."`
	Command   string    `json:"command" doc:"That process's command line, which may be cut. The process chose it: show it only as text."`
	StartedAt time.Time `json:"startedAt"`
	Processes int       `json:"processes" doc:"How many it has in all."`
	Ports     []Port    `json:"ports,omitempty" doc:"Where any of them listens for TCP, by port."`
}

// Port is an address on which a job listens.
type Port struct {
	Port    int    `json:"port"`
	Address string `json:"address" doc:"An IP address. 0.0.0.0 and :: stand for all of the machine's."`
}

// JobList holds a session's jobs, oldest first.
type JobList struct {
	Jobs []Job  `json:"jobs"`
	Node string `json:"node,omitempty" doc:"In a cluster, the advertised address of the node that has them."`
}

// Jobs lists what a session has left running, oldest first.
func (c *Client) Jobs(ctx context.Context, id string) ([]Job, error) {
	list, err := get[JobList](ctx, c, path("sessions", id, "jobs"))
	return list.Jobs, err
}

// EndJob ends a job, and returns once it is gone. A pid that Jobs does not list gets CodeNotFound.
func (c *Client) EndJob(ctx context.Context, id string, pid int) error {
	return c.act(ctx, http.MethodDelete, path("sessions", id, "jobs", strconv.Itoa(pid)), nil)
}

// EndJobs ends all of a session's jobs. A run under way goes on.
func (c *Client) EndJobs(ctx context.Context, id string) error {
	return c.act(ctx, http.MethodDelete, path("sessions", id, "jobs"), nil)
}
