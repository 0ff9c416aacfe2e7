package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// soak has six clients work for a while, and fails unless pier then returns to rest.
func soak() scenario {
	sessions := newRow("Soak: sessions that ran", "count", target{})
	gauges := []struct {
		row   *row
		read  func(pierServer) float64
		slack float64 // for pools, which fill under load and stay filled
	}{
		// Memory comes first, as asking for metrics takes some.
		{memoryRow("Soak: more memory"), func(p pierServer) float64 { return p.t.memoryAtRest() }, 20},
		{memoryRow("Soak: more live heap"), func(p pierServer) float64 { return p.metric("go_memstats_heap_alloc_bytes") / 1e6 }, 2},
		{newRow("Soak: more processes than at rest before", "count", target{}), func(p pierServer) float64 { return float64(len(p.t.processes())) }, 0},
		{newRow("Soak: more mounts", "count", target{}), func(pierServer) float64 { return float64(strings.Count(proc("self", "mountinfo"), "\n")) }, 0},
		{newRow("Soak: more goroutines", "count", target{}), func(p pierServer) float64 { return p.metric("go_goroutines") }, 3},
		{newRow("Soak: more descriptors", "count", target{}), func(p pierServer) float64 { return p.metric("process_open_fds") }, 8},
	}
	rows := []*row{sessions}
	for _, g := range gauges {
		rows = append(rows, g.row)
	}
	return scenario{"soak", justPier, rows, func(t *trial) {
		t.configure(`{"workers": {"max": 4, "idleMs": 2000}, "unattended": {"gateTimeoutMs": 0}}`)
		p := t.pier()
		rest := func() (levels []float64) {
			p.http.CloseIdleConnections()
			t.poll(100*time.Millisecond, func() bool { return p.metric("pier_sessions_open") == 0 && len(t.processes()) == 1 })
			for _, g := range gauges {
				levels = append(levels, g.read(p))
			}
			return levels
		}
		together(6, func(i int) { t.dayInBrief(p, i) }) // what is loaded on first use belongs to rest
		before := rest()

		var count atomic.Int64
		end := time.Now().Add(*soakTime)
		together(6, func(int) {
			for time.Now().Before(end) {
				t.dayInBrief(p, 6+int(count.Add(1)))
			}
		})
		t.record(sessions, float64(count.Load()))

		after := rest()
		for i, g := range gauges {
			t.record(g.row, after[i]-before[i])
		}
		for i, g := range gauges {
			expect(after[i]-before[i] <= g.slack, "%s: from %s to %s", g.row.name, digits(before[i]), digits(after[i]))
		}
	}}
}

// dayInBrief takes a watched session through a steer, a Stop, a resume, tools and a compaction.
func (t *trial) dayInBrief(p pierServer, n int) {
	id := t.hold(p, fmt.Sprint("day-", n))
	last := fmt.Sprint("last of day ", n)
	reader := follow(p.events(id), "echo: "+last)
	must(p.api.Steer(t.ctx, id, client.Prompt{Message: "!stream 200"}))
	for _, text := range []string{"!bash echo a\n!tool write {\"path\":\"" + id + "\",\"content\":\"a\"}", "/compact", last} {
		p.followUp(id, text)
	}
	check(p.api.Abort(t.ctx, id))
	must(p.api.Operate(t.ctx, id, queue.Operation{Type: "resume"}))
	reader.await(t)
	p.settle(id)
	p.latestPage(id)
	if n%2 == 0 {
		check(p.api.Archive(t.ctx, id))
	}
}
