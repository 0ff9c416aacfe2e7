package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
)

// paths are timed on small and large inputs, through each interface.
func paths() []scenario {
	return []scenario{searching(), copying(), diffing(), recalling(), showing(), checkpointing(), merging(), outsized()}
}

// job is one piece of work, with a row for each interface.
type job struct{ http, client, cli *row }

func newJob(name string) job {
	return job{plainRow(name + ": HTTP"), plainRow(name + ": Go client"), plainRow(name + ": command line")}
}

func rowsOf(jobs ...job) (rows []*row) {
	for _, j := range jobs {
		rows = append(rows, j.http, j.client, j.cli)
	}
	return rows
}

// ways are the same request in each interface.
type ways struct {
	// route is a method, and a path below /api.
	route string
	// client reports whether the answer is the right one.
	client  func() bool
	command []string
}

// timeAll takes the median of so many requests through each interface. The command
// line's time is that of its whole process.
func (p pierServer) timeAll(j job, samples int, w ways) {
	p.timeChange(j, samples, w, nil, func() {})
}

// timeChange is timeAll for a request with a body. After each one, reset takes its effect back.
func (p pierServer) timeChange(j job, samples int, w ways, body []byte, reset func()) {
	t := p.t
	method, path, _ := strings.Cut(w.route, " ")
	record := func(r *row, send func()) {
		t.record(r, typical(samples, func(int) float64 {
			defer reset()
			return timed(send)
		}))
	}
	record(j.client, func() { expect(w.client(), "%s: the answer is wrong", j.client.name) })
	record(j.http, func() {
		response := p.request(method, path, bytes.NewReader(body))
		defer response.Body.Close()
		expect(response.StatusCode < http.StatusMultipleChoices, "%s: %s", w.route, response.Status)
		must(io.Copy(io.Discard, response.Body))
	})
	record(j.cli, func() {
		cmd := t.command(t.tools.pier, w.command...)
		cmd.Stdout = io.Discard // through a pipe, unlike nil
		err := cmd.Run()
		expect(err == nil, "pier %q: %v", w.command, err)
	})
}

// request returns the reply whatever its status.
func (p pierServer) request(method, path string, body io.Reader, header ...string) *http.Response {
	request := must(http.NewRequestWithContext(p.t.ctx, method, p.url("/api"+path), body))
	request.Header.Set("Authorization", "Bearer "+token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := p.http.Do(request)
	check(err)
	return response
}

// entered returns the id of a session file, once pier lists it.
func (p pierServer) entered(file string) string {
	_, id, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".jsonl"), "_")
	p.t.poll(50*time.Millisecond, func() bool { return slices.Contains(p.list().ids(), id) })
	return id
}

func searching() scenario {
	few, many, long := newJob("Search 20 sessions"), newJob("Search 2,000 sessions in 75 MB"), newJob("Search them and one of 100 MB")
	return scenario{"search", justPier, rowsOf(few, many, long), func(t *trial) {
		p := t.pier()
		// Each search reads all that there is: only the last message of the longest session matches.
		search := func(j job, samples, others, messages, bytesEach int) {
			for range others {
				t.writeSession(40, 600)
			}
			p.entered(t.writeSession(messages, bytesEach))
			word := fmt.Sprint(messages - 1)
			p.timeAll(j, samples, ways{"GET /sessions?q=" + word, func() bool {
				return len(must(p.api.Sessions(t.ctx, client.SessionQuery{Search: word})).Sessions) == 1
			}, []string{"ls", word}})
		}
		search(few, 5, 19, 50, 600)
		search(many, 1, 1979, 60, 600)
		search(long, 1, 0, 50_000, 1800)
	}}
}

func copying() scenario {
	const short, long = "50 messages", "50,000 messages in 100 MB"
	forkShort, exportShort := newJob("Fork "+short), newJob("Export "+short)
	forkLong, exportLong := newJob("Fork "+long), newJob("Export "+long)
	return scenario{"copy", justPier, rowsOf(forkShort, forkLong, exportShort, exportLong), func(t *trial) {
		shortFile, longFile := t.writeSession(50, 1800), t.writeSession(50_000, 1800)
		p := t.pier()
		copies := func(fork, export job, samples int, id string, messages int) {
			p.timeAll(export, samples, ways{"GET /sessions/" + id + "/export", func() bool {
				export := must(p.api.Export(t.ctx, id, ""))
				defer export.Close()
				return must(io.Copy(io.Discard, export)) > int64(messages)*1750
			}, []string{"export", "-s", id}})
			p.timeAll(fork, samples, ways{"POST /sessions/" + id + "/fork", func() bool {
				return must(p.api.Fork(t.ctx, id, "")) != id
			}, []string{"fork", "-s", id}})
		}
		copies(forkShort, exportShort, 5, p.entered(shortFile), 50)
		copies(forkLong, exportLong, 1, p.entered(longFile), 50_000)
	}}
}

func diffing() scenario {
	few, some, many := newJob("Diff of 5 files"), newJob("Diff of 200 files"), newJob("Diff of 5,000 files, of which 2,000 are listed")
	edited, huge := newJob("Diff of 10,000 lines with 1,000 edits"), newJob("Diff of one 30 MB file")
	return scenario{"diff", justPier, rowsOf(few, some, many, edited, huge), func(t *trial) {
		p := t.pier()
		diff := func(j job, samples, files, lines, editEvery int) {
			id := must(p.api.Create(t.ctx, client.NewSession{Cwd: t.changedRepository(files, lines, editEvery)}))
			p.timeAll(j, samples, ways{"GET /sessions/" + id + "/diff", func() bool {
				diff := must(p.api.Diff(t.ctx, id))
				return len(diff.Files)+diff.Omitted == files && diff.Files[0].Added <= lines/editEvery
			}, []string{"diff", "-s", id}})
		}
		diff(few, 5, 5, 100, 50)
		diff(some, 3, 200, 100, 50)
		diff(many, 1, 5000, 100, 50)
		diff(edited, 3, 1, 10_000, 10)
		diff(huge, 1, 1, 440_000, 1000)
	}}
}

func recalling() scenario {
	shortTrace, longTrace := newJob("Trace of 10 calls"), newJob("Trace of 1,000 calls")
	shortHistory, longHistory := newJob("History of 10 rows"), newJob("History, 1,000 rows of 5,000")
	return scenario{"past", justPier, rowsOf(shortTrace, longTrace, shortHistory, longHistory), func(t *trial) {
		p := t.pier()
		all := client.Page{Limit: 1000}
		trace := func(j job, calls int) {
			const call = `tool read {"path":"missing"}` + "\n"
			id := t.converse(p, "!"+call+strings.Repeat("!and "+call, calls-1))
			p.timeAll(j, 5, ways{"GET /sessions/" + id + "/trace?limit=1000", func() bool {
				return len(must(p.api.Trace(t.ctx, id, all)).Entries) == calls
			}, []string{"trace", "-n", "1000", "-s", id}})
		}
		history := func(j job, rows int) {
			id := p.create()
			must(p.api.Stage(t.ctx, id, client.Plan{Plan: strings.Repeat("- "+sentence+"\n", rows), Paused: true}))
			must(p.api.ClearQueue(t.ctx, id))
			p.timeAll(j, 5, ways{"GET /sessions/" + id + "/history?limit=1000", func() bool {
				return len(must(p.api.History(t.ctx, id, all)).Rows) == min(rows, all.Limit)
			}, []string{"queue", "history", "-n", "1000", "-s", id}})
		}
		trace(shortTrace, 10)
		trace(longTrace, 1000)
		history(shortHistory, 10)
		history(longHistory, 5000)
	}}
}

func showing() scenario {
	screen, photo := newJob("A 1280×800 screenshot to model request"), newJob("A 4832×2756 JPEG to model request")
	asPNG, asWebP, asGIF := plainRow("The same size as a PNG: Go client"), plainRow("As WebP: Go client"), plainRow("As GIF: Go client")
	ten := plainRow("Ten such JPEGs in one message: Go client")
	return scenario{"image", justPier, append(rowsOf(screen, photo), asPNG, asWebP, asGIF, ten), func(t *trial) {
		p := t.pier()
		sent := 0
		// Each message has a session of its own, or pi would send the earlier images again.
		show := func(r *row, count int, send func(id string, prompt client.Prompt)) {
			sent++
			id := t.converse(p, fmt.Sprint("warm-up ", sent))
			t.record(r, t.toModel(fmt.Sprint("look ", sent), func(text string) { send(id, client.Prompt{Message: text}) }))
			requests := t.Model.Requests()
			messages := requests[len(requests)-1].Messages
			expect(len(messages[len(messages)-1].Images) == count, "%s: the model did not get every image", r.name)
			p.settle(id)
		}
		byClient := func(r *row, files ...[]byte) {
			images := inline(files...)
			show(r, len(files), func(id string, prompt client.Prompt) {
				prompt.Images = images
				must(p.api.Send(t.ctx, id, prompt))
			})
		}
		byAll := func(j job, file []byte) {
			byClient(j.client, unique(file))
			images := must(json.Marshal(inline(unique(file))))
			show(j.http, 1, func(id string, prompt client.Prompt) {
				readAll(p.open(http.MethodPost, "/api/sessions/"+id+"/messages", fmt.Appendf(nil, `{"message":%q,"images":%s}`, prompt.Message, images)))
			})
			path := filepath.Join(t.Home, "image")
			check(os.WriteFile(path, unique(file), 0o600))
			show(j.cli, 1, func(id string, prompt client.Prompt) {
				t.execute(t.tools.pier, "send", "-s", id, "--attach", path, prompt.Message)
			})
		}
		byAll(screen, smallPNG())
		byAll(photo, largeJPEG())
		byClient(asPNG, largePNG())
		byClient(asWebP, largeWebP)
		byClient(asGIF, largeGIF())
		byClient(ten, tenPhotos()...)
	}}
}
