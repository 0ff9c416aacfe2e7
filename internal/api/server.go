package api

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/access"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/workspace"
)

const recentFolders = 8

func (a *API) getInfo(exchange, *nothing) (client.Info, error) { return a.Info(), nil }

type folderQuery struct {
	Path string `query:"path" doc:"Absolute, or starting with ~. The folder in which pier was started unless set."`
}

func (a *API) getFolder(x exchange, in *folderQuery) (client.Folder, error) {
	info := a.Info()
	dir := cmp.Or(in.Path, info.Cwd)
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = info.Home + dir[1:]
	}
	if !filepath.IsAbs(dir) {
		return client.Folder{}, problem.Invalid("path", "path must be absolute")
	}
	folder, err := workspace.Folders(dir)
	if err != nil {
		return folder, folderProblem("path", err)
	}
	latest, _, err := a.Store.Sessions(x.Context(), store.Query{})
	folder.Recent = []string{}
	for _, s := range latest {
		if len(folder.Recent) < recentFolders && !slices.Contains(folder.Recent, s.Cwd) {
			folder.Recent = append(folder.Recent, s.Cwd)
		}
	}
	return stored(folder, err)
}

type cwdQuery struct {
	Cwd string `query:"cwd" doc:"An absolute path."`
}

func (a *API) warmFolder(_ exchange, in *cwdQuery) (client.Done, error) {
	return done, a.Sessions.WarmFolder(in.Cwd)
}

func (a *API) getDefaults(x exchange, in *cwdQuery) (client.Defaults, error) {
	return a.Sessions.Defaults(x.Context(), in.Cwd)
}

func (a *API) listBranches(x exchange, in *cwdQuery) (client.Branches, error) {
	return a.Sessions.Branches(x.Context(), in.Cwd)
}

type catalogQuery struct {
	Cwd   string `query:"cwd" doc:"An absolute path."`
	Model string `query:"model" doc:"The model whose thinking levels to list. The default is pi's."`
}

func (a *API) getFolderCatalog(x exchange, in *catalogQuery) (client.Catalog, error) {
	return a.Sessions.Catalog(x.Context(), in.Cwd, in.Model)
}

type folderSearch struct {
	Cwd    string `query:"cwd" doc:"An absolute path."`
	Search string `query:"q" doc:"Letters of the path, in order."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func findFolderFiles(x exchange, in *folderSearch) (client.FileList, error) {
	if err := session.CheckFolder(in.Cwd); err != nil {
		return client.FileList{}, err
	}
	return matchingFiles(x, in.Cwd, in.Search, in.Limit)
}

// folderProblem blames the request for a folder that is missing or closed.
func folderProblem(field string, err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return problem.Invalid(field, "%v", err)
	}
	return err
}

func (a *API) signIn(x exchange, in *body[client.Credentials]) (client.Done, error) {
	cookie, err := stored(a.Guard.SignIn(x.Request, in.Body.Token))
	if err == nil {
		x.reply.Add("Set-Cookie", cookie.String())
	}
	return done, err
}

func (a *API) signOut(x exchange, _ *optional[empty]) (client.Done, error) {
	x.reply.Add("Set-Cookie", a.Guard.Erasure(x.Request).String())
	if device := access.DeviceID(x.Context()); device != "" {
		return a.revoke(x, device)
	}
	return done, nil
}

func (a *API) revokeDevice(x exchange, _ *nothing) (client.Done, error) {
	return a.revoke(x, x.PathValue("device"))
}

// Notices end first, because a device that has revoked itself cannot try again.
func (a *API) revoke(x exchange, device string) (client.Done, error) {
	if err := a.Notifier.Forget(x.Context(), device); err != nil {
		return stored(done, err)
	}
	return stored(done, a.Guard.Revoke(x.Context(), device))
}

func (a *API) pair(x exchange, _ *optional[empty]) (client.Pairing, error) {
	return stored(a.Guard.Pair(x.Context()))
}

func (a *API) listDevices(x exchange, _ *nothing) (client.DeviceList, error) {
	// In this order, so that a code which is spent meanwhile does not seem to have signed nobody in.
	pairings, pairingsErr := a.Guard.Pairings(x.Context())
	devices, err := a.Guard.Devices(x.Context())
	return stored(client.DeviceList{Devices: devices, Pairings: pairings}, cmp.Or(pairingsErr, err))
}

func (a *API) getPushKey(x exchange, _ *nothing) (client.PushKey, error) {
	key, err := stored(a.Notifier.PublicKey(x.Context()))
	return client.PushKey{Key: key}, err
}

func (a *API) subscribe(x exchange, in *body[client.PushSubscription]) (client.Done, error) {
	err := a.Notifier.Subscribe(x.Context(), access.DeviceID(x.Context()), in.Body)
	if errors.Is(err, notify.ErrSubscription) {
		return done, problem.Invalid("", "%v", err)
	}
	return stored(done, err)
}

func (a *API) unsubscribe(x exchange, in *body[client.PushEndpoint]) (client.Done, error) {
	return stored(done, a.Notifier.Unsubscribe(x.Context(), in.Body.Endpoint))
}

func (t *table) serveDescription(w http.ResponseWriter, _ *http.Request) error {
	text, err := t.description()
	if err == nil {
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(text) // fails only if the client has left
	}
	return err
}
