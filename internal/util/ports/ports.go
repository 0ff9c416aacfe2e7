// Package ports finds the TCP addresses on which processes listen.
package ports

import (
	"cmp"
	"net/netip"
	"slices"
)

// Of returns the addresses of some processes, by port. What the system will not tell is left out.
func Of(pids []int) []netip.AddrPort {
	found := listening(pids)
	slices.SortFunc(found, func(a, b netip.AddrPort) int { return cmp.Or(cmp.Compare(a.Port(), b.Port()), a.Compare(b)) })
	return slices.Compact(found)
}
