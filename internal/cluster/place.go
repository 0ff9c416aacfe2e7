package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pier/pier/internal/store"
)

const (
	offerPath = "/cluster/offer"
	// offerPatience keeps a frozen peer from holding a placement up.
	offerPatience = time.Second
)

// fitness is how well a node suits a session. More is better.
type fitness int

const (
	lacksFolder fitness = iota
	full
	ready
)

func (n *Node) fitness(cwd string) fitness {
	if !n.HasFolder(cwd) {
		return lacksFolder
	} else if !n.Room() {
		return full
	}
	return ready
}

func (n *Node) serveOffer(w http.ResponseWriter, r *http.Request) {
	_ = json.NewEncoder(w).Encode(n.fitness(r.URL.Query().Get("cwd"))) // fails only if the peer has left
}

// place returns a peer that suits a folder better than this node does, if any.
// When no node has the folder, the request stays here, to be told so.
func (n *Node) place(ctx context.Context, cwd string) *peer {
	type offer struct {
		from *peer
		fitness
	}
	best := offer{nil, n.fitness(cwd)}
	if best.fitness == ready {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, offerPatience)
	defer cancel()
	// The list is read anew, as a node that joined a moment ago may be the one.
	members, _ := n.leases.Members(ctx) // without the database, the request fails here
	self := n.currentTerm().ID
	others := slices.DeleteFunc(members, func(m store.Member) bool { return m.ID == self })
	offers := make(chan offer, len(others))
	for _, m := range others {
		p := n.peer(m)
		go func() { offers <- offer{p, n.askFitness(ctx, p, cwd)} }()
	}
	for range others {
		if o := <-offers; o.fitness == ready {
			return o.from
		} else if o.fitness > best.fitness {
			best = o
		}
	}
	return best.from
}

// askFitness counts a peer that does not answer as one without the folder.
func (n *Node) askFitness(ctx context.Context, p *peer, cwd string) (f fitness) {
	question := &http.Request{Method: http.MethodGet, URL: &url.URL{Path: offerPath, RawQuery: url.Values{"cwd": {cwd}}.Encode()}}
	reply, err := n.send(question.WithContext(ctx), nil, p)
	if err != nil {
		return lacksFolder
	}
	defer reply.Body.Close()
	if json.NewDecoder(reply.Body).Decode(&f) != nil {
		return lacksFolder
	}
	return f
}
