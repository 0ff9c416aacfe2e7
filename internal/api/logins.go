package api

import (
	"context"
	"errors"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/login"
)

// longestWait is short enough for a proxy not to give up on a request.
const longestWait = 25 * time.Second

func (a *API) listProviders(x exchange, _ *nothing) (client.ProviderList, error) {
	return a.Logins.Providers(x.Context())
}

func (a *API) logOut(x exchange, in *body[client.ProviderRef]) (client.Done, error) {
	return done, a.Logins.LogOut(x.Context(), in.Body.Provider)
}

func (a *API) logIn(x exchange, in *body[client.NewLogin]) (client.Login, error) {
	return a.Logins.Begin(requestID(x.Request), in.Body)
}

func (a *API) listLogins(exchange, *nothing) (client.LoginList, error) {
	return client.LoginList{Logins: a.Logins.Running()}, nil
}

type loginQuery struct {
	After int `query:"after" doc:"Wait up to 25 seconds for a revision after this one."`
}

func (a *API) getLogin(x exchange, in *loginQuery) (client.Login, error) {
	ctx, cancel := context.WithTimeout(x.Context(), longestWait)
	defer cancel()
	return a.Logins.Await(ctx, x.PathValue("login"), in.After)
}

func (a *API) answerLogin(x exchange, in *body[client.LoginAnswer]) (client.Login, error) {
	now, err := a.Logins.Answer(x.PathValue("login"), requestID(x.Request), in.Body)
	if errors.Is(err, login.ErrValue) {
		err = problem.Invalid("value", "%v", err)
	}
	return now, err
}

func (a *API) cancelLogin(x exchange, _ *nothing) (client.Done, error) {
	return done, a.Logins.Cancel(x.PathValue("login"))
}
