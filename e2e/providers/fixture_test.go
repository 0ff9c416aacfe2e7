package providers

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

type fixture struct {
	*servertest.Server
	t   *testing.T
	ctx context.Context
}

func start(t *testing.T, w *pitest.World, changes ...func(*server.Options)) fixture {
	return fixture{servertest.Start(t, w, changes...), t, pitest.Context(t)}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func status(err error) int {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Status
	}
	return 0
}

func (f fixture) begin(provider, method string) client.Login {
	return must(f.LogIn(f.ctx, "", client.NewLogin{Provider: provider, Method: method}))
}

// until follows a login until it meets a condition.
func (f fixture) until(login client.Login, met func(client.Login) bool) client.Login {
	f.t.Helper()
	for ; !met(login); login = must(f.AwaitLogin(f.ctx, login)) {
		if login.State != client.LoginRunning {
			f.t.Fatalf("the login ended too soon: %+v", login)
		}
	}
	return login
}

func (f fixture) asked(login client.Login, kind string) client.Login {
	f.t.Helper()
	return f.until(login, func(l client.Login) bool { return l.Prompt != nil && l.Prompt.Type == kind })
}

func (f fixture) answer(login client.Login, kind, value string) client.Login {
	f.t.Helper()
	return must(f.AnswerLogin(f.ctx, f.asked(login, kind), value))
}

func (f fixture) ended(login client.Login, state client.LoginState) client.Login {
	f.t.Helper()
	return f.until(login, func(l client.Login) bool { return l.State == state })
}

// work runs a message, and returns the session after it.
func (f fixture) work(id string) client.Session {
	f.t.Helper()
	must(f.Send(f.ctx, id, client.Prompt{Message: "hello"}))
	session := f.Await(f.t, id, func(s client.Session) bool { return !s.Busy })
	if session.Status != client.StatusDone {
		f.t.Fatalf("the session is %+v", session)
	}
	return session
}

// model returns one of a provider's models that the session is offered, if any is.
func (f fixture) model(id, provider string) string {
	models := must(f.Catalog(f.ctx, id)).Models
	if i := slices.IndexFunc(models, func(m client.Model) bool { return strings.HasPrefix(m.ID, provider+"/") }); i >= 0 {
		return models[i].ID
	}
	return ""
}

func (f fixture) livePis() []string {
	return slices.DeleteFunc(f.Pis(), func(pid string) bool { return !servertest.Alive(pid) })
}

// wantUntold fails if a secret is in pier's log or in any file of its data folder.
func (f fixture) wantUntold(secrets ...string) {
	f.t.Helper()
	f.Stop(f.t)
	kept := []byte(f.Log())
	check(filepath.WalkDir(f.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			kept = append(kept, must(os.ReadFile(path))...)
		}
		return err
	}))
	for _, secret := range secrets {
		if bytes.Contains(kept, []byte(secret)) {
			f.t.Errorf("pier has kept %q", secret)
		}
	}
}
