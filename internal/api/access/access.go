// Package access decides who may use the server.
//
// A program shows the token. A browser trades the token, or a one-time pairing
// code, for a cookie of its own, which makes it a device that can be revoked.
// Codes and cookies are known by hashes keyed with the token, so changing the
// token signs every device out.
package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/store"
)

// A revoked device's open streams end within this time, on every node.
const recheck = 2 * time.Second

// Guard checks credentials.
type Guard struct {
	store   *store.Store
	site    *Site
	token   string
	cookie  string // its name; cookies ignore ports, so two servers must not share one
	devices string // the store's bucket of this token's devices, by id
}

// New returns a guard for token. If that is empty it uses the database's own,
// made on first use, so that links and cookies outlive a restart.
func New(ctx context.Context, db *store.Store, site *Site, token string) (*Guard, error) {
	if token == "" {
		stored, err := db.PutIfAbsent(ctx, "secrets", "token", []byte(rand.Text()))
		if err != nil {
			return nil, fmt.Errorf("make a token: %w", err)
		}
		token = string(stored)
	}
	g := &Guard{store: db, site: site, token: token}
	tag := g.hash("tag", "")[:8]
	g.cookie, g.devices = "pier_"+tag, "devices "+tag
	return g, nil
}

// Token returns the server's token.
func (g *Guard) Token() string { return g.token }

type deviceKey struct{}

// DeviceID returns the device that made a request, or "" if it showed the token.
func DeviceID(ctx context.Context) string {
	id, _ := ctx.Value(deviceKey{}).(string)
	return id
}

// Require admits requests that show the token or a device's cookie.
func (g *Guard) Require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Another scheme belongs to a proxy in front, and leaves the cookie to decide.
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if strings.EqualFold(scheme, "Bearer") {
			if g.isToken(token) {
				next.ServeHTTP(w, r)
			} else {
				refuse(w, "the token is wrong: set PIER_TOKEN to the server's")
			}
			return
		}
		cookie, err := r.Cookie(g.cookie)
		if err != nil {
			refuse(w, "sign in with the link that pier printed, or send Authorization: Bearer TOKEN")
			return
		}
		g.serveDevice(w, r, g.deviceID(cookie.Value), next)
	})
}

func (g *Guard) serveDevice(w http.ResponseWriter, r *http.Request, id string, next http.Handler) {
	// A page on another port of this host counts as the same site, so the
	// browser sends it the cookie, and sends no Origin with an <img>.
	if from := r.Header.Get("Sec-Fetch-Site"); from == "same-site" || from == "cross-site" {
		problem.New(http.StatusForbidden, client.CodeForbidden, "pier does not take requests from other sites").Write(w)
		return
	}
	if _, err := g.store.Get(r.Context(), g.devices, id); errors.Is(err, store.ErrNotFound) {
		refuse(w, "this device was signed out: run `pier pair` for a new link")
		return
	} else if err != nil {
		problem.Unavailable(err).Write(w)
		return
	}
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), deviceKey{}, id))
	defer cancel()
	go func() {
		defer cancel()
		g.AwaitRevoked(ctx, id)
	}()
	next.ServeHTTP(w, r.WithContext(ctx))
}

// AwaitRevoked returns once a device has been signed out, on whichever node, or ctx ends.
func (g *Guard) AwaitRevoked(ctx context.Context, id string) {
	for tick := time.Tick(recheck); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if _, err := g.store.Get(ctx, g.devices, id); errors.Is(err, store.ErrNotFound) {
				return
			}
		}
	}
}

func refuse(w http.ResponseWriter, why string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	problem.New(http.StatusUnauthorized, client.CodeUnauthorized, "%s", why).Write(w)
}

func (g *Guard) isToken(token string) bool {
	return hmac.Equal([]byte(strings.TrimSpace(token)), []byte(g.token))
}

func (g *Guard) deviceID(cookie string) string { return g.hash("device", cookie)[:32] }

func (g *Guard) hash(purpose, secret string) string {
	mac := hmac.New(sha256.New, []byte(g.token))
	mac.Write([]byte(purpose + "\x00" + secret))
	return hex.EncodeToString(mac.Sum(nil))
}
