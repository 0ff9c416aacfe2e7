package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/pier/pier/internal/store"
)

// Address is the name by which a request asks for this node. Unlike a member's id, it outlasts a term.
func (n *Node) Address() string {
	if n == nil {
		return ""
	}
	return n.Advertise
}

// Addresses lists every node's Address, sorted.
func (n *Node) Addresses(ctx context.Context) ([]string, error) {
	addresses := []string{}
	if n == nil {
		return addresses, nil
	}
	members, err := n.leases.Members(ctx)
	for _, m := range members {
		addresses = append(addresses, m.URL)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), err
}

// named returns the node with that address, or nil for this one.
func (n *Node) named(ctx context.Context, address string) (*peer, error) {
	if address == n.Advertise {
		return nil, nil
	}
	members, err := n.leases.Members(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(members, func(m store.Member) bool { return m.URL == address })
	if i < 0 {
		return nil, fmt.Errorf("the cluster has no node %.200q now", address)
	}
	return n.peer(members[i]), nil
}
