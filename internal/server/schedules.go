package server

import (
	"context"
	"sync"

	"github.com/pier/pier/internal/schedule"
)

// startSchedules fires them until stop is called. A firing that this cuts short is finished by the next server.
func startSchedules(schedules *schedule.Scheduler) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { schedules.Run(ctx) })
	return func() error {
		cancel()
		running.Wait()
		return nil
	}
}
