package storetest

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"sync"
	"testing"
)

// claims keeps the sockets by which this process holds its ports.
var claims sync.Map

// FreeAddr returns a loopback address for a server that must keep its port across
// restarts. The port is below the range from which the system gives ports out, so
// that no outgoing connection takes it meanwhile. The UDP port of the same number
// stays bound, so that no other caller, in any process, is given it while the server is down.
func FreeAddr() (addr string, err error) {
	for range 100 {
		addr = fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(12000))
		if err = claim(addr); err == nil {
			return addr, nil
		}
	}
	return "", err
}

func claim(addr string) error {
	held, err := net.ListenPacket("udp", addr)
	if err != nil {
		return err
	}
	claims.Store(addr, held)
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

// Link is a way to a database that a test can break.
type Link struct {
	// URL names the database by way of the link.
	URL string

	mu      sync.Mutex
	silent  bool // the link is stalled
	carried int
	// intact ends the connections that were made during it.
	intact context.Context
	snap   context.CancelFunc
}

// NewLink opens a link to the database at a URL.
func NewLink(t testing.TB, database string) *Link {
	t.Helper()
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := address.Host
	address.Host = listener.Addr().String()
	l := &Link{URL: address.String()}
	l.intact, l.snap = context.WithCancel(context.Background())
	t.Cleanup(func() {
		listener.Close()
		l.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near, server)
		}
	}()
	return l
}

func (l *Link) carry(near net.Conn, server string) {
	defer near.Close()
	l.mu.Lock()
	intact := l.intact
	l.mu.Unlock()
	far, err := (&net.Dialer{}).DialContext(intact, "tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	ended := make(chan struct{}, 2)
	for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
		go func() {
			_, _ = io.Copy(valve{l, intact, to}, from) // either end may break
			ended <- struct{}{}
		}()
	}
	select {
	case <-ended:
	case <-intact.Done():
	}
}

// valve passes bytes on unless the link is stalled.
type valve struct {
	link   *Link
	intact context.Context
	to     io.Writer
}

func (v valve) Write(data []byte) (int, error) {
	v.link.mu.Lock()
	silent := v.link.silent
	v.link.carried += len(data)
	v.link.mu.Unlock()
	if silent {
		<-v.intact.Done()
		return 0, net.ErrClosed
	}
	return v.to.Write(data)
}

// Carried returns how many bytes have entered the link, at either end.
func (l *Link) Carried() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.carried
}

// Cut closes every connection, and each new one.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.snap()
}

// Stall leaves the connections open, and passes nothing on.
func (l *Link) Stall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silent = true
}

// Mend closes the old connections, and lets new ones work.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.snap()
	l.intact, l.snap = context.WithCancel(context.Background())
	l.silent = false
}
