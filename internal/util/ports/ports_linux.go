package ports

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func listening(pids []int) (found []netip.AddrPort) {
	held := map[string]bool{}
	for _, pid := range pids {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // the pattern is valid
		for _, descriptor := range descriptors {
			if target, err := os.Readlink(descriptor); err == nil && strings.HasPrefix(target, "socket:") {
				held[target] = true
			}
		}
	}
	if len(held) == 0 { // the tables take milliseconds to read
		return nil
	}
	const localField, stateField, inodeField, listen = 1, 3, 9, "0A"
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(name) // there may be no IPv6
		for line := range strings.Lines(string(table)) {
			f := strings.Fields(line)
			if len(f) > inodeField && f[stateField] == listen && held["socket:["+f[inodeField]+"]"] {
				found = append(found, address(f[localField]))
			}
		}
	}
	return found
}

// address reads the kernel's notation, in which each 32 bits of the host are in this machine's byte order.
func address(text string) netip.AddrPort {
	var words, host []byte
	var port uint16
	_, _ = fmt.Sscanf(text, "%X:%X", &words, &port) // the kernel wrote it
	for word := range slices.Chunk(words, 4) {
		host = binary.NativeEndian.AppendUint32(host, binary.BigEndian.Uint32(word))
	}
	addr, _ := netip.AddrFromSlice(host)
	return netip.AddrPortFrom(addr.Unmap(), port)
}
