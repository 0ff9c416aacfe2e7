package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

var (
	everyone = []subject{pier, agegr, bare}
	servers  = []subject{pier, agegr}
)

// comparisons are the scenarios in which pier has a target set by a peer.
func comparisons() []scenario {
	return []scenario{
		launching(), resting(), inTurn(), streaming(), prompting(), extended(), enqueuing(), floors(),
		fanningOut(), reading(), size(), editing(),
	}
}

func launching() scenario {
	page := newRow("Launch to first HTTP 200", "ms", atMost(1.0/20, agegr))
	request := plainRow("Launch to first model request")
	return scenario{"launch", everyone, []*row{page, request}, func(t *trial) {
		t.launchOnce()
		t.record(request, t.toModel("first", func(prompt string) {
			var h host
			if took := timed(func() { h = t.host() }); t.who != bare {
				t.record(page, took)
			}
			h.begin(prompt)
		}))
	}}
}

// launchOnce runs the subject and ends it, so that the next launch finds what a user's second would.
func (t *trial) launchOnce() {
	t.converse(t.host(), "earlier")
	for _, cmd := range t.started {
		check(cmd.Cancel())
		_ = cmd.Wait() // its status is that of the signal
	}
	t.started = nil
}

func resting() scenario {
	memory := newRow("Memory at rest", "MB", atMost(1.0/5, agegr))
	return scenario{"rest", servers, []*row{memory}, func(t *trial) {
		t.configure(`{"workers": {"idleMs": 0}}`)
		t.server().list()
		t.record(memory, t.memoryAtRest())
	}}
}

func inTurn() scenario {
	memory := newRow("Memory just after 30 sessions ran in turn", "MB", atMost(1, agegr))
	return scenario{"in-turn", everyone, []*row{memory}, func(t *trial) {
		h := t.host()
		for i := range 30 {
			t.converse(h, fmt.Sprint("session ", i))
		}
		t.pause()
		t.record(memory, t.memory())
	}}
}

func streaming() scenario {
	memory := newRow("Memory, 10 sessions streaming", "MB", atMost(0.72, bare))
	return scenario{"streaming", everyone, []*row{memory}, func(t *trial) {
		h := t.host()
		for i := range 10 {
			t.hold(h, fmt.Sprint(i), "!stream 1000 50")
		}
		for i := range 10 {
			t.Model.Release(fmt.Sprint(i))
		}
		time.Sleep(time.Second)
		t.record(memory, typical(5, func(int) float64 {
			time.Sleep(200 * time.Millisecond)
			return t.memory()
		}))
	}}
}

func prompting() scenario {
	fresh := newRow("New session to model request", "ms", atMost(0.5, agegr))
	soon := newRow("The same, 100 ms after the last one ended", "ms", atMost(0.5, agegr))
	again, gap := plainRow("Prompt to model request"), plainRow("Gap between 50 queued follow-ups")
	return scenario{"prompt", everyone, []*row{fresh, soon, again, gap}, func(t *trial) {
		h := t.host()
		t.converse(h, "warm-up")
		t.record(fresh, t.newSessionTime(h, "after a pause", t.pause))
		t.pause()
		t.record(soon, t.newSessionTime(h, "soon after", func() { time.Sleep(100 * time.Millisecond) }))
		id := t.converse(h, "one to go on with")
		t.pause()
		t.record(again, t.promptTime(h, id))
		t.record(gap, t.followUpGap(h))
	}}
}

// newSessionTime starts sessions one after another, with a wait before each.
func (t *trial) newSessionTime(h host, label string, wait func()) float64 {
	return typical(9, func(i int) float64 {
		if rpc, ok := h.(*rpcHost); ok {
			rpc.ready()
		}
		wait()
		var id string
		defer func() { h.settle(id) }()
		return t.toModel(fmt.Sprint(label, " ", i), func(prompt string) { id = h.begin(prompt) })
	})
}

// extended gives pi the popular packages. Bare pi starts anew for each session, as it does at a terminal.
func extended() scenario {
	fresh := newRow("New session to model request, with four popular packages", "ms", atMost(0.1, bare))
	return scenario{"packages", pierAndBare, []*row{fresh}, func(t *trial) {
		for _, name := range popularPackages {
			check(t.LoadPackage(t.tools.packageDir(name)))
		}
		t.launchOnce()
		if t.who == bare {
			t.record(fresh, typical(3, func(i int) float64 {
				t.pause()
				return t.toModel(fmt.Sprint("cold ", i), func(prompt string) { t.host().begin(prompt) })
			}))
			return
		}
		h := t.host()
		t.converse(h, "warm-up")
		t.record(fresh, t.newSessionTime(h, "session", t.pause))
	}}
}

func (t *trial) promptTime(h host, id string) float64 {
	return typical(21, func(i int) float64 {
		time.Sleep(20 * time.Millisecond)
		defer h.settle(id)
		return t.toModel(fmt.Sprint("prompt ", i), func(prompt string) { h.prompt(id, prompt) })
	})
}

func (t *trial) followUpGap(h host) float64 {
	const count = 50
	id := t.hold(h, "gap")
	for i := range count {
		h.followUp(id, rowText(i))
	}
	t.pause()
	t.Model.Release("gap")
	defer h.settle(id)
	return ms(t.arrival(rowText(count-1)).Sub(t.arrival(rowText(0)))) / (count - 1)
}

// enqueue returns how many rows a second the clients get acknowledged.
func enqueue(h host, id string, clients, each int) float64 {
	return rate(clients, each, func(n int) { h.followUp(id, rowText(n)) })
}

// rate returns how many numbered calls a second the clients make, each one after another.
func rate(clients, each int, call func(n int)) float64 {
	return 1000 * float64(clients*each) / timed(func() {
		together(clients, func(client int) {
			for i := range each {
				call(client*each + i)
			}
		})
	})
}

func enqueuing() scenario {
	one, many := newRow("Enqueues, one client", "per s", target{}), newRow("Enqueues, 32 clients", "per s", target{})
	sent := newRow("Stream bytes for 300 enqueues", "KB", atMost(1.0/5, agegr))
	return scenario{"enqueue", servers, []*row{one, many, sent}, func(t *trial) {
		s := t.server()
		held := func(key string) string {
			defer t.pause()
			return t.hold(s, key)
		}
		id := held("watched")
		reader := follow(s.events(id), rowText(299))
		enqueue(s, id, 1, 300)
		t.record(sent, float64(reader.await(t).size)/1000)
		t.record(one, enqueue(s, held("one"), 1, 300))
		t.record(many, enqueue(s, held("many"), 32, 20))
	}}
}

// floors are what no synced enqueue, and no list, can do without.
func floors() scenario {
	one, many := newRow("Requests that do nothing, one client", "per s", target{}), newRow("The same, 32 clients", "per s", target{})
	syncs := newRow("Five pages written over a file and synced", "per s", target{})
	bytesOnly := plainRow("The bytes of a list of 1,000, sent as they are")
	return scenario{"floor", justPier, []*row{one, many, syncs, bytesOnly}, func(t *trial) {
		p := t.pier()
		t.pause()
		nothing := func(int) { p.get("/healthz") }
		t.record(one, rate(1, 300, nothing))
		t.record(many, rate(32, 20, nothing))

		const commits, size = 300, 5 * 4096
		log := must(os.OpenFile(filepath.Join(t.Home, "log"), os.O_CREATE|os.O_WRONLY|syscall.O_DSYNC, 0o600))
		defer log.Close()
		pages := make([]byte, size)
		write := func(n int) { must(log.WriteAt(pages, int64(n*size))) }
		rate(1, commits, write)
		t.record(syncs, rate(1, commits, write))

		for range 1000 {
			t.writeSession(4, 200)
		}
		list := bytes.Clone(p.list().body)
		plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(list) }))
		defer plain.Close()
		p.port = must(url.Parse(plain.URL)).Port()
		t.record(bytesOnly, typicalTime(11, func() { p.list() }))
	}}
}

func fanningOut() scenario {
	cpu := newRow("CPU, 2,000 deltas to 100 readers", "s", atMost(1.0/3, agegr))
	delay := newRow("Their delay, 99th percentile", "ms", under(25))
	return scenario{"fan-out", servers, []*row{cpu, delay}, func(t *trial) {
		took, delays := t.broadcast(t.server(), 100, 0)
		t.record(cpu, took.Seconds())
		t.record(delay, quantile(delays, 0.99))
	}}
}

func reading() scenario {
	listCold := newRow("List 1,000 sessions, cold", "ms", atMost(1.0/5, agegr))
	listWarm := plainRow("List 1,000 sessions, warm")
	memory := newRow("Memory at rest with 1,000 sessions", "MB", atMost(1.0/5, agegr))
	pageCold := newRow("Latest page of 5,000 messages, cold", "ms", atMost(1.0/5, agegr))
	pageWarm := newRow("Latest page of 5,000 messages, warm", "ms", atMost(1.0/5, agegr))
	return scenario{"read", servers, []*row{listCold, listWarm, memory, pageCold, pageWarm}, func(t *trial) {
		for range 999 {
			t.writeSession(4, 200)
		}
		time.Sleep(10 * time.Millisecond) // the long one is to be the newest
		t.writeSession(5000, 500)
		t.configure(`{"workers": {"idleMs": 0}}`)
		s := t.server()
		t.pause()
		var listed listing
		list := func() { listed = s.list() }
		t.record(listCold, timed(list))
		ids := listed.ids()
		expect(len(ids) == 1000, "%d sessions were listed", len(ids))
		t.pause()
		t.record(listWarm, typicalTime(11, list))
		t.record(memory, t.memoryAtRest())
		page := func() {
			expect(bytes.Contains(s.latestPage(ids[0]), []byte("message 4999 ")), "the page is not the latest")
		}
		t.record(pageCold, timed(page))
		t.record(pageWarm, typicalTime(11, page))
	}}
}

func size() scenario {
	installed := newRow("Installed size (pier: without pi)", "MB", under(35))
	return scenario{"size", everyone, []*row{installed}, func(t *trial) {
		path := map[subject]string{pier: t.tools.pier, agegr: t.tools.peer, bare: filepath.Join(t.Runtime.Pi, "..", "..")}[t.who]
		var total int64
		check(filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode()&os.ModeType == 0 {
				total += info.Size()
			}
			return err
		}))
		t.record(installed, float64(total)/1e6)
	}}
}
