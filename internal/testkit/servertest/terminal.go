package servertest

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
)

// Terminal is one client's view of a terminal.
type Terminal struct {
	Session, ID string

	t      testing.TB
	client *client.Client
	next   int64
	unread []byte
}

// OpenTerminal starts a shell in a session.
func OpenTerminal(t testing.TB, c *client.Client, session string) *Terminal {
	t.Helper()
	opened, err := c.OpenTerminal(pitest.Context(t), session, client.TerminalSize{Cols: 200, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	return &Terminal{Session: session, ID: opened.ID, t: t, client: c}
}

// Through returns another client's view, which reads from the start.
func (s *Terminal) Through(c *client.Client) *Terminal {
	return &Terminal{Session: s.Session, ID: s.ID, t: s.t, client: c}
}

// Type sends keys.
func (s *Terminal) Type(keys string) {
	s.t.Helper()
	if err := s.client.WriteTerminal(pitest.Context(s.t), s.Session, s.ID, client.TerminalInput{Data: []byte(keys)}); err != nil {
		s.t.Fatal(err)
	}
}

var marked = regexp.MustCompile(`(?s)<<(.*?)>>`)

// Echo runs a command, if there is one, and returns what the shell then makes of some words.
func (s *Terminal) Echo(command, words string) string {
	s.t.Helper()
	s.Type(fmt.Sprintf("%s\nprintf '<%%s>\\n' \"<%s>\"\n", command, words))
	for {
		if at := marked.FindSubmatchIndex(s.unread); at != nil {
			said := string(s.unread[at[2]:at[3]])
			s.unread = s.unread[at[1]:]
			return said
		}
		out, err := s.client.ReadTerminal(pitest.Context(s.t), s.Session, s.ID, s.next)
		if err != nil || out.Ended || len(out.Pieces) == 0 {
			s.t.Fatalf("%v after %q", err, s.unread)
		}
		s.next = out.Next
		for _, piece := range out.Pieces {
			s.unread = append(s.unread, piece.Data...)
		}
	}
}

// Detach leaves a process running that ignores a hang-up and has no environment, and returns its pid.
func (s *Terminal) Detach() string {
	s.t.Helper()
	return s.Echo("", "$(trap '' HUP; env -i sleep 600 >/dev/null 2>&1 & echo $!)")
}

// Device returns a client that has signed in as a browser does, and the id of that device.
func Device(t testing.TB, url, token string) (*client.Client, string) {
	t.Helper()
	jar, _ := cookiejar.New(nil) // it cannot fail
	device := client.New(url, "")
	device.RetryFor, device.HTTP = 0, &http.Client{Transport: withoutToken{}, Jar: jar}
	page, err := device.HTTP.Get(url + "/?token=" + token)
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	devices, err := device.Devices(pitest.Context(t))
	if err != nil {
		t.Fatal(err)
	}
	return device, devices[len(devices)-1].ID
}

type withoutToken struct{}

func (withoutToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Del("Authorization")
	return http.DefaultTransport.RoundTrip(r)
}
