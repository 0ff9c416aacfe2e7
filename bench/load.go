package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
)

// loads are scenarios at ten times the expected size.
func loads() []scenario {
	return []scenario{
		manySessions(), manyFiles(), longTranscript(), longMessages(), manyRows(), manyReaders(), crowd(), longLine(),
		night(), manySchedules(), largePlan(), pastLimits(), atLimits(), soak(),
	}
}

func memoryRow(name string) *row { return newRow(name, "MB", target{}) }

// ownMemory leaves out pier's workers.
func (t *trial) ownMemory() float64 { return memoryOf(t.processes()[0]) }

// peakMemory returns the most megabytes that pier has had resident since the last call.
func (t *trial) peakMemory() float64 {
	pid := t.processes()[0]
	_, rest, _ := strings.Cut(proc(pid, "status"), "\nVmHWM:")
	var kibibytes float64
	_, err := fmt.Sscan(rest, &kibibytes)
	expect(err == nil, "pier has died")
	check(os.WriteFile("/proc/"+pid+"/clear_refs", []byte("5"), 0))
	return kibibytes * 1024 / 1e6
}

// metric returns the value of one of pier's metrics.
func (p pierServer) metric(name string) (value float64) {
	_, rest, _ := strings.Cut(string(p.get("/api/metrics")), "\n"+name+" ")
	must(fmt.Sscan(rest, &value))
	return value
}

// scaled runs a job at a tenth of its size and then in full, each on a new pier.
// A growth is the full job's cost over ten times the small one's, so 1 is linear.
// The job returns its milliseconds, and may record the extra rows when in full.
func scaled(name, title string, size int, job func(p pierServer, size int) float64, extra ...*row) scenario {
	took, peak, after := plainRow(title), memoryRow("… pier's peak memory"), memoryRow("… its memory at rest afterwards")
	timeGrowth, peakGrowth := newRow("… time", "growth", under(2)), newRow("… peak memory above the idle level", "growth", under(2))
	return scenario{name, justPier, slices.Concat([]*row{took}, extra, []*row{timeGrowth, peak, peakGrowth, after}), func(t *trial) {
		var times, rises []float64
		for _, n := range []int{size / 10, size} {
			check(scenario{run: func(t *trial) {
				p := t.pier()
				p.get("/api/info") // the routes are built on first use
				t.pause()
				idle := t.peakMemory()
				times = append(times, job(p, n))
				highest := t.peakMemory()
				if rises = append(rises, highest-idle); n == size {
					t.record(peak, highest)
					p.http.CloseIdleConnections()
					t.memoryAtRest()
					t.record(after, t.ownMemory())
				}
			}}.try(t.ctx, t.tools, t.who))
		}
		t.record(took, times[1])
		t.record(timeGrowth, times[1]/times[0]/10)
		t.record(peakGrowth, rises[1]/rises[0]/10)
	}}
}

// listAll reads every page of the session list.
func (p pierServer) listAll(want int) {
	count := 0
	for q, more := (client.SessionQuery{}), true; more; {
		page := must(p.api.Sessions(p.t.ctx, q))
		count, q.Cursor, more = count+len(page.Sessions), page.NextCursor, page.NextCursor != ""
	}
	expect(count == want, "%d of %d sessions were listed", count, want)
}

func manySessions() scenario {
	return scaled("sessions", "Create 10,000 sessions, and list them", 10_000, func(p pierServer, sessions int) float64 {
		return timed(func() {
			together(10, func(int) {
				for range sessions / 10 {
					p.create()
				}
			})
			p.listAll(sessions)
		})
	})
}

func manyFiles() scenario {
	return scaled("files", "Find 10,000 sessions of pi's terminal, list and search them", 10_000, func(p pierServer, sessions int) float64 {
		together(10, func(int) {
			for range sessions / 10 {
				p.t.writeSession(4, 200)
			}
		})
		return timed(func() {
			p.listAll(sessions)
			p.get("/api/sessions?q=absent")
		})
	})
}

// readThrough does all that can be done with a long transcript without pi.
func (p pierServer) readThrough(entries, bytesEach int) float64 {
	p.t.writeSession(entries, bytesEach)
	return timed(func() {
		id, count := p.list().ids()[0], 0
		for at, more := (client.Page{}), true; more; {
			page := must(p.api.Messages(p.t.ctx, id, at))
			count, at.Before, more = count+len(page.Messages), page.NextCursor, page.NextCursor != ""
		}
		expect(count == entries, "the pages held %d messages", count)
		p.get("/api/sessions?q=absent")
		export := p.open(http.MethodGet, "/api/sessions/"+id+"/export", nil)
		defer export.Close()
		must(io.Copy(io.Discard, export))
		must(p.api.Fork(p.t.ctx, id, ""))
	})
}

func longTranscript() scenario {
	return scaled("transcript", "Page through, search, export and fork 50,000 entries in 100 MB", 50_000,
		func(p pierServer, entries int) float64 { return p.readThrough(entries, 1800) })
}

func longMessages() scenario {
	return scaled("messages", "Page through, search, export and fork 50 entries in 100 MB", 50,
		func(p pierServer, entries int) float64 { return p.readThrough(entries, 2_000_000) })
}

func manyRows() scenario {
	return scaled("rows", "Add 5,000 rows one by one, with a reader", 5000, func(p pierServer, rows int) float64 {
		id := p.t.hold(p, "rows")
		stream := p.events(id)
		defer stream.Close()
		go io.Copy(io.Discard, stream) //nolint:errcheck // it ends when the stream is closed
		p.t.pause()
		return timed(func() { enqueue(p, id, 1, rows) })
	})
}

func manyReaders() scenario {
	const all = 1000
	delay := plainRow("… their delay, 99th percentile")
	return scaled("readers", "CPU, 2,000 deltas to 900 readers and 100 stalled ones", all, func(p pierServer, readers int) float64 {
		cpu, delays := p.t.broadcast(p, readers*9/10, readers/10)
		if readers == all {
			p.t.record(delay, quantile(delays, 0.99))
		}
		return ms(cpu)
	}, delay)
}

func crowd() scenario {
	const all, workers = 50, 16
	memory := memoryRow("… memory with the workers, while 34 wait")
	return scaled("crowd", "50 sessions on 16 workers, until all are done", all, func(p pierServer, sessions int) float64 {
		t, ids := p.t, make([]string, sessions)
		took := timed(func() {
			together(sessions, func(i int) { ids[i] = p.begin(fmt.Sprint("!hold crowd\n!say ", i)) })
			t.poll(20*time.Millisecond, func() bool { return len(t.Model.Requests()) >= min(sessions, workers) })
			if sessions == all {
				busy, waiting := p.metric("pier_workers_busy"), p.metric("pier_workers_awaited")
				expect(busy == workers && waiting == all-workers, "%v sessions run and %v wait", busy, waiting)
				t.record(memory, t.memory())
			}
			t.Model.Release("crowd")
			for _, id := range ids {
				p.settle(id)
			}
		})
		expect(len(t.Model.Requests()) == sessions, "the model got %d requests", len(t.Model.Requests()))
		return took
	}, memory)
}

func longLine() scenario {
	return scaled("line", "A reply of 20 MB in one line, with a reader, until it has settled", 20_000_000, func(p pierServer, size int) float64 {
		id := p.t.hold(p, "line", fmt.Sprint("!fill ", size), "!say the end")
		reader := follow(p.events(id), `"type":"finish"`)
		took := timed(func() {
			p.t.Model.Release("line")
			p.settle(id)
		})
		reader.await(p.t)
		expect(bytes.Contains(p.latestPage(id), []byte(`"truncated":true`)), "the page does not say that the reply is cut")
		return took
	})
}
