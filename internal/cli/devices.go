package cli

import (
	"context"
	"net"
	"net/url"
	"time"

	"github.com/mdp/qrterminal/v3"
	"golang.org/x/term"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/follow"
	"github.com/pier/pier/internal/cli/terminal"
)

type pairCommand struct {
	jsonFlag
	clientFlags
}

func (*pairCommand) Help() string {
	return "Prints a link, and at a terminal its QR code. It works once, and soon expires. `pier devices` lists who is signed in."
}

func (p *pairCommand) Run(ctx context.Context, con *console) error {
	c, err := p.connect()
	if err != nil {
		return err
	}
	pairing, err := c.Pair(ctx)
	if err != nil {
		return err
	}
	return p.show(con, pairing, func(s *terminal.Screen) {
		if term.IsTerminal(int(con.out.Fd())) {
			qrterminal.GenerateHalfBlock(pairing.URL, qrterminal.L, con.out)
		}
		s.Print(terminal.Plain, pairing.URL)
		con.note("It signs one device in, within %s.", terminal.Duration(time.Until(pairing.ExpiresAt)))
		if u, err := url.Parse(pairing.URL); err == nil && net.ParseIP(u.Hostname()).IsLoopback() {
			con.note("Only this machine can open that address. For a phone, start pier with --public-url.")
		}
	})
}

type devicesCommand struct {
	List   devicesList   `cmd:"" default:"withargs" help:"Show the browsers that are signed in."`
	Revoke devicesRevoke `cmd:"" help:"Sign one out."`
}

type devicesList struct {
	jsonFlag
	clientFlags
	storeFlags
}

func (l *devicesList) Run(ctx context.Context, con *console) error {
	var devices []client.Device
	err := l.visit(ctx, con, l.clientFlags, func(ctx context.Context, h host) (err error) {
		devices, err = h.Devices(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return table(con, l.jsonFlag, devices, "No browser is signed in. `pier pair` signs one in.", "ID AGE NAME", func(d client.Device) []string {
		return []string{follow.ShortID(d.ID), age(d.CreatedAt), d.Name}
	})
}

type devicesRevoke struct {
	ID string `arg:"" help:"The start of the device's id."`
	clientFlags
}

func (r *devicesRevoke) Run(ctx context.Context, _ *console) error {
	c, err := r.connect()
	if err != nil {
		return err
	}
	devices, err := c.Devices(ctx)
	if err != nil {
		return err
	}
	device, err := pick(devices, r.ID, "device", "pier devices", func(d client.Device) string { return d.ID })
	if err != nil {
		return err
	}
	return c.Revoke(ctx, device.ID)
}
