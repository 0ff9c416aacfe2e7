package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
)

// host runs sessions of pi.
type host interface {
	// begin starts a session with a prompt, and returns its id.
	begin(prompt string) string
	prompt(id, text string)
	followUp(id, text string)
	// settle waits until the session is idle.
	settle(id string)
}

// server is a host with an HTTP API.
type server interface {
	host
	// get returns the body of a successful reply.
	get(path string) []byte
	// events opens a session's stream.
	events(id string) io.ReadCloser
	// list returns up to 1,000 sessions, newest first.
	list() listing
	latestPage(id string) []byte
}

func (t *trial) host() host {
	if t.who == bare {
		return t.overRPC(t.Runtime.Node, t.Runtime.Pi)
	}
	return t.server()
}

// server launches the subject and returns once it serves its page.
func (t *trial) server() server {
	if t.who == pier {
		return t.pier()
	}
	s := newSite(t)
	cmd := t.command(t.Runtime.Node, t.tools.peerProgram(), "-H", "127.0.0.1", "-p", s.port, "--no-open")
	cmd.Env = append(cmd.Env, "PI_WEB_SKIP_VERSION_CHECK=1", "NEXT_TELEMETRY_DISABLED=1")
	t.start(cmd)
	s.awaitPage()
	return peerServer{s}
}

// configure writes pier's settings, for the servers launched afterwards.
func (t *trial) configure(settings string) {
	dir := filepath.Join(t.Home, ".config", "pier")
	check(os.MkdirAll(dir, 0o700))
	check(os.WriteFile(filepath.Join(dir, "config.json"), []byte(settings), 0o600))
}

const token = "a-token-for-the-benchmark"

func (t *trial) pier() pierServer {
	cmd := t.command(t.tools.pier, "serve", "--listen", "127.0.0.1:0", "--no-open", "--log-level", "warn")
	cmd.Env, cmd.Stderr = append(cmd.Env, "PIER_TOKEN="+token), os.Stderr
	printed := bufio.NewReader(must(cmd.StdoutPipe()))
	t.start(cmd)
	s := siteAt(t, must(url.Parse(strings.TrimSpace(must(printed.ReadString('\n'))))).Port())
	s.awaitPage()
	api := client.New(s.url(""), token)
	api.HTTP, api.RetryFor = s.http, 0
	return pierServer{s, api}
}

// site is a server's address, and the connections to it.
type site struct {
	t      *trial
	port   string
	http   *http.Client
	listed *bytes.Buffer
}

func newSite(t *trial) site {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	defer free.Close()
	return siteAt(t, strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
}

func siteAt(t *trial, port string) site {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}
	t.undo = append(t.undo, transport.CloseIdleConnections)
	return site{t, port, &http.Client{Transport: transport}, new(bytes.Buffer)}
}

func (s site) url(path string) string { return "http://127.0.0.1:" + s.port + path }

func (s site) awaitPage() {
	s.t.poll(time.Millisecond, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+s.port)
		return err == nil && conn.Close() == nil
	})
	s.get("/")
}

func (s site) open(method, path string, body []byte) io.ReadCloser {
	request := must(http.NewRequestWithContext(s.t.ctx, method, s.url(path), bytes.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := s.http.Do(request) //nolint:bodyclose // the caller does
	check(err)
	if response.StatusCode != http.StatusOK {
		expect(false, "%s %s: %s: %s", method, path, response.Status, readAll(response.Body))
	}
	return response.Body
}

func readAll(body io.ReadCloser) []byte {
	defer body.Close()
	return must(io.ReadAll(body))
}

func (s site) get(path string) []byte { return readAll(s.open(http.MethodGet, path, nil)) }

// listing is a reply that is decoded only on demand, so that doing so is not
// timed. It lasts until the next.
type listing struct {
	body    []byte
	idField string
}

// listing reads into a buffer that it keeps, as growing one takes longer than a quick server does.
func (s site) listing(path, idField string) listing {
	body := s.open(http.MethodGet, path, nil)
	defer body.Close()
	s.listed.Reset()
	must(s.listed.ReadFrom(body))
	return listing{s.listed.Bytes(), idField}
}

func (l listing) ids() (ids []string) {
	for _, id := range gjson.GetBytes(l.body, "sessions.#."+l.idField).Array() {
		ids = append(ids, id.Str)
	}
	return ids
}

type pierServer struct {
	site
	api *client.Client
}

func (p pierServer) create() string {
	return must(p.api.Create(p.t.ctx, client.NewSession{Cwd: p.t.Cwd}))
}

func (p pierServer) begin(prompt string) string {
	id := p.create()
	p.prompt(id, prompt)
	return id
}

func (p pierServer) prompt(id, text string) {
	must(p.api.Send(p.t.ctx, id, client.Prompt{Message: text}))
}

func (p pierServer) followUp(id, text string) {
	must(p.api.FollowUp(p.t.ctx, id, client.Prompt{Message: text}))
}

func (p pierServer) settle(id string) {
	p.t.poll(5*time.Millisecond, func() bool {
		s := must(p.api.Session(p.t.ctx, id))
		expect(s.Status != client.StatusParked, "the session parked: %s %s", s.PauseReason, s.Error)
		return !s.Busy && s.Queued == 0
	})
}

func (p pierServer) events(id string) io.ReadCloser {
	return p.open(http.MethodGet, "/api/sessions/"+id+"/stream", nil)
}

func (p pierServer) list() listing               { return p.listing("/api/sessions?limit=1000", "sessionId") }
func (p pierServer) latestPage(id string) []byte { return p.get("/api/sessions/" + id + "/messages") }

type peerServer struct{ site }

func (p peerServer) post(id string, fields map[string]string) []byte {
	return readAll(p.open(http.MethodPost, "/api/agent/"+id, must(json.Marshal(fields))))
}

func (p peerServer) begin(prompt string) string {
	return gjson.GetBytes(p.post("new", map[string]string{"cwd": p.t.Cwd, "type": "prompt", "message": prompt}), "sessionId").Str
}

func (p peerServer) prompt(id, text string) {
	p.post(id, map[string]string{"type": "prompt", "message": text})
}

func (p peerServer) followUp(id, text string) {
	p.post(id, map[string]string{"type": "follow_up", "message": text})
}

func (p peerServer) settle(id string) {
	p.t.poll(5*time.Millisecond, func() bool { return !gjson.GetBytes(p.get("/api/agent/"+id), "state.isStreaming").Bool() })
}

func (p peerServer) events(id string) io.ReadCloser {
	return p.open(http.MethodGet, "/api/agent/"+id+"/events", nil)
}

func (p peerServer) list() listing               { return p.listing("/api/sessions", "id") }
func (p peerServer) latestPage(id string) []byte { return p.get("/api/sessions/" + id) }
