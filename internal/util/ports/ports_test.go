package ports

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"testing"
)

func TestOnlyItsOwnListenersAreFound(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connection, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	want := netip.MustParseAddrPort(listener.Addr().String())
	if got := Of([]int{os.Getpid(), os.Getpid()}); !slices.Equal(got, []netip.AddrPort{want}) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Of([]int{os.Getppid()}); slices.Contains(got, want) {
		t.Errorf("another process has %v", got)
	}
}
