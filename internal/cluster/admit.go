package cluster

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
)

const (
	// signatureHeader holds four words: the member that the request is for, the
	// time, the body's digest, and a keyed hash of these, the method and the URI.
	signatureHeader = "Pier-Node"
	// maxSkew is how far the clocks of two nodes may differ.
	maxSkew = 5 * time.Minute
)

func (n *Node) sign(r *http.Request, body []byte, memberID string, at time.Time) {
	claim := fmt.Sprintf("%s %d %s", memberID, at.Unix(), digest(body))
	r.Header.Set(signatureHeader, claim+" "+n.seal(r, claim))
}

func (n *Node) seal(r *http.Request, claim string) string {
	mac := hmac.New(sha256.New, n.secret)
	fmt.Fprintf(mac, "%s\n%s\n%s", claim, r.Method, r.URL.RequestURI())
	return hex.EncodeToString(mac.Sum(nil))
}

func digest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

type peerKey struct{}

// FromPeer reports whether another node forwarded r. That node takes a reply of 421
// to mean that nothing was done, and looks for the owner again.
func FromPeer(r *http.Request) bool { return r.Context().Value(peerKey{}) != nil }

// Admit gives the requests that another node signed to trusted, and those that
// carry no signature to public.
func (n *Node) Admit(trusted, public http.Handler) http.Handler {
	if n == nil {
		return public
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(signatureHeader) == "" {
			public.ServeHTTP(w, r)
		} else if refusal := n.verify(r); refusal != nil {
			refusal.Write(w)
		} else if r.URL.Path == offerPath {
			n.serveOffer(w, r)
		} else {
			trusted.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), peerKey{}, true)))
		}
	})
}

// verify reads r's body only once the signature has proved good, and puts it back.
func (n *Node) verify(r *http.Request) *problem.Problem {
	forged := problem.New(http.StatusUnauthorized, client.CodeUnauthorized, "no node of this cluster signed this request")
	words := strings.Fields(r.Header.Get(signatureHeader))
	if len(words) != 4 || !hmac.Equal([]byte(words[3]), []byte(n.seal(r, strings.Join(words[:3], " ")))) {
		return forged
	}
	if words[0] != n.currentTerm().ID {
		return problem.New(http.StatusMisdirectedRequest, client.CodeUnavailable, "this request is for a term that has ended")
	}
	if sent, err := strconv.ParseInt(words[1], 10, 64); err != nil || time.Since(time.Unix(sent, 0)).Abs() > maxSkew {
		return problem.Unavailable(fmt.Errorf("the clock of the node at %s is over %v from the sender's: set both", n.Advertise, maxSkew))
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, client.MaxRequest))
	if err != nil {
		return problem.Unavailable(err)
	} else if digest(body) != words[2] {
		return forged
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}
