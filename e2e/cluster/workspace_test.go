package cluster

import (
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestTheWorkspaceThroughAnotherNode(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour).start()
	ctx, owner, other := pitest.Context(t), f.nodes[0], f.nodes[1]
	id := must(owner.Create(ctx, client.NewSession{Cwd: f.cwd}))
	mine := servertest.OpenTerminal(t, owner.Client, id)
	later := must(owner.Create(ctx, client.NewSession{Cwd: f.cwd}))
	must(owner.Queue(ctx, later))
	polltest.Until(t, "a later session to be given up", func() bool { return f.owner(later) == nil })

	phone, phoneID := servertest.Device(t, other.url, token)
	laptop, _ := servertest.Device(t, other.url, token)
	opened, joined := servertest.OpenTerminal(t, phone, id), servertest.OpenTerminal(t, owner.Client, id).Through(laptop)
	check(t, phone.ResizeTerminal(ctx, id, opened.ID, client.TerminalSize{Cols: 90, Rows: 30}))
	if got := opened.Echo("echo made >made.txt", "$HOME $(stty size)"); got != owner.world.Home+" 30 90" {
		t.Fatalf("the terminal is at %s", got)
	}
	if file := must(phone.File(ctx, id, filepath.Join(f.cwd, "made.txt"))); file.Text != "made\n" || string(must(phone.FileContent(ctx, id, "made.txt"))) != file.Text {
		t.Errorf("the file is %+v", file)
	}

	// A device ends what it has opened or typed into, with nobody reading.
	left := map[string]string{"opened": opened.Detach(), "joined": joined.Detach()}
	must(phone.ReadTerminal(ctx, id, mine.ID, 0))
	check(t, other.Revoke(ctx, phoneID))
	polltest.Until(t, "the revoked device's process to end", func() bool { return !servertest.Alive(left["opened"]) })
	if _, err := phone.ReadTerminal(ctx, id, mine.ID, 0); status(err) != http.StatusUnauthorized || !servertest.Alive(left["joined"]) {
		t.Errorf("it reads on (%v), or another device's process has ended", err)
	}
	page, err := laptop.HTTP.Post(other.url+"/api/signout", "", nil)
	check(t, err)
	page.Body.Close()
	polltest.Until(t, "one terminal to be left", func() bool { return len(must(other.Terminals(ctx, id))) == 1 })
	if servertest.Alive(left["joined"]) || mine.Through(other.Client).Echo("", "here") != "here" {
		t.Error("signing out did not end exactly that device's terminal")
	}

	check(t, other.EndTerminal(ctx, id, mine.ID))
	polltest.Until(t, "the session to be given up", func() bool { return f.owner(id) == nil })
}
