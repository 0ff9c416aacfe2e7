package ports

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"testing"
)

func FuzzAddress(f *testing.F) {
	f.Add([]byte{127, 0, 0, 1}, uint16(80))
	f.Add(netip.IPv6Loopback().AsSlice(), uint16(65535))
	f.Fuzz(func(t *testing.T, host []byte, port uint16) {
		want, ok := netip.AddrFromSlice(host)
		if !ok {
			return
		}
		text := ""
		for word := range slices.Chunk(host, 4) {
			text += fmt.Sprintf("%08X", binary.NativeEndian.Uint32(word))
		}
		if got := address(fmt.Sprintf("%s:%04X", text, port)); got != netip.AddrPortFrom(want.Unmap(), port) {
			t.Errorf("%s: got %v", text, got)
		}
	})
}
