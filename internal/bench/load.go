package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/pier/pier/client"
)

// loads are scenarios at ten times the expected size. A growth is the cost of
// one step at full size divided by that at a tenth: 1 if nothing slows down.
func loads() []scenario {
	return []scenario{manySessions(), longTranscript(), manyRows(), manyReaders(), crowd(), longLine(), soak()}
}

func growthRow(name string) *row { return newRow(name, "growth", under(2)) }
func memoryRow(name string) *row { return newRow(name, "MB", target{}) }

// ownMemory leaves out pier's workers.
func (t *trial) ownMemory() float64 { return memoryOf(t.processes()[0]) }

// metric returns the value of one of pier's metrics.
func (p pierServer) metric(name string) (value float64) {
	_, rest, _ := strings.Cut(string(p.get("/api/metrics")), "\n"+name+" ")
	must(fmt.Sscan(rest, &value))
	return value
}

func manySessions() scenario {
	create, list := growthRow("Creating a session, of 10,000"), growthRow("Listing a page of 10,000 sessions")
	memory := memoryRow("pier's memory with 10,000 sessions")
	return scenario{"sessions", justPier, []*row{create, list, memory}, func(t *trial) {
		p := t.pier()
		t.pause()
		thousand := func() (creating, listing float64) {
			return typicalTime(1000, func() { p.create() }), typicalTime(21, func() { p.get("/api/sessions") })
		}
		createFew, listFew := thousand()
		together(8, func(int) { thousand() })
		createMany, listMany := thousand()
		t.record(create, createMany/createFew)
		t.record(list, listMany/listFew)
		t.pause()
		t.record(memory, t.ownMemory())
	}}
}

func longTranscript() scenario {
	page, all := plainRow("Latest page of 50,000 entries in 100 MB, cold"), plainRow("Every page of them")
	memory := memoryRow("pier's memory afterwards")
	return scenario{"transcript", justPier, []*row{page, all, memory}, func(t *trial) {
		const entries = 50_000
		t.writeSession(entries, 1800)
		p := t.pier()
		id := p.list().ids()[0]
		t.record(page, timed(func() { p.latestPage(id) }))
		count := 0
		t.record(all, timed(func() {
			for at, more := (client.Page{}), true; more; {
				page := must(p.api.Messages(t.ctx, id, at))
				count, at.Before, more = count+len(page.Messages), page.NextCursor, page.NextCursor != ""
			}
		}))
		expect(count == entries, "the pages held %d messages", count)
		t.record(memory, t.ownMemory())
	}}
}

func manyRows() scenario {
	add, refuse := growthRow("Adding a row, of 5,000, with a reader"), plainRow("Refusing row 5,001")
	return scenario{"rows", justPier, []*row{add, refuse}, func(t *trial) {
		p := t.pier()
		id := t.hold(p, "rows")
		stream := p.events(id)
		defer stream.Close()
		go io.Copy(io.Discard, stream) //nolint:errcheck // it ends when the stream is closed
		t.pause()
		first := enqueue(p, id, 1, 500)
		enqueue(p, id, 8, 500)
		t.record(add, first/enqueue(p, id, 1, 500))
		t.record(refuse, timed(func() {
			_, err := p.api.FollowUp(t.ctx, id, client.Prompt{Message: "one too many"})
			refusal, ok := errors.AsType[*client.Error](err)
			expect(ok && refusal.Status == http.StatusRequestEntityTooLarge, "row 5,001 got: %v", err)
		}))
	}}
}

func manyReaders() scenario {
	cpu := newRow("CPU, 2,000 deltas to 900 readers and 100 stalled ones", "s", target{})
	delay, memory := plainRow("Their delay, 99th percentile"), memoryRow("pier's memory afterwards")
	return scenario{"readers", justPier, []*row{cpu, delay, memory}, func(t *trial) {
		took, delays := t.broadcast(t.pier(), 900, 100)
		t.record(cpu, took.Seconds())
		t.record(delay, quantile(delays, 0.99))
		t.record(memory, t.ownMemory())
	}}
}

func crowd() scenario {
	all, memory := plainRow("50 sessions on 16 workers, until all are done"), memoryRow("Memory with 16 at work and 34 waiting")
	return scenario{"crowd", justPier, []*row{all, memory}, func(t *trial) {
		p := t.pier()
		ids := make([]string, 50)
		t.record(all, timed(func() {
			together(len(ids), func(i int) { ids[i] = p.begin(fmt.Sprint("!hold crowd\n!say ", i)) })
			t.poll(20*time.Millisecond, func() bool { return len(t.Model.Requests()) >= 16 })
			busy, waiting := p.metric("pier_workers_busy"), p.metric("pier_workers_awaited")
			expect(busy == 16 && waiting == 34, "%v sessions run and %v wait", busy, waiting)
			t.record(memory, t.memory())
			t.Model.Release("crowd")
			for _, id := range ids {
				p.settle(id)
			}
		}))
		expect(len(t.Model.Requests()) == len(ids), "the model got %d requests", len(t.Model.Requests()))
	}}
}

func longLine() scenario {
	reply, memory := plainRow("A reply of 20 MB, until it has settled"), memoryRow("pier's memory afterwards")
	return scenario{"line", justPier, []*row{reply, memory}, func(t *trial) {
		p := t.pier()
		id := t.hold(p, "line", "!fill 20000000", "!say the end")
		t.record(reply, timed(func() {
			t.Model.Release("line")
			p.settle(id)
		}))
		expect(bytes.Contains(p.latestPage(id), []byte(`"truncated":true`)), "the page does not say that the reply is cut")
		t.record(memory, t.ownMemory())
	}}
}
