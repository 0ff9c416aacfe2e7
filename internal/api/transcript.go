package api

import (
	"cmp"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/util/clip"
)

const messagesInPage = 100

func (a *API) files(r *http.Request) ([]string, error) {
	return a.Sessions.Files(r.Context(), r.PathValue("id"))
}

func (a *API) listMessages(x exchange, in *client.Page) (client.MessagePage, error) {
	files, err := a.files(x.Request)
	if err != nil {
		return client.MessagePage{}, err
	}
	return a.transcripts.Page(x.PathValue("id"), files, in.Before, cmp.Or(in.Limit, messagesInPage))
}

type sinceQuery struct {
	Since int64 `query:"since" minimum:"0" doc:"Unix milliseconds, as in a message's timestamp."`
}

func (a *API) listCommandRuns(x exchange, in *sinceQuery) (client.CommandRuns, error) {
	if _, err := a.session(x.Request); err != nil {
		return client.CommandRuns{}, err
	}
	return a.Sessions.CommandRuns(x.Context(), x.PathValue("id"), time.UnixMilli(in.Since))
}

func (a *API) getMessage(x exchange, _ *nothing) (client.Message, error) {
	files, err := a.files(x.Request)
	if err != nil {
		return client.Message{}, err
	}
	return a.transcripts.Message(x.PathValue("id"), files, x.PathValue("message"))
}

func (a *API) getMessageImage(w http.ResponseWriter, r *http.Request) error {
	files, err := a.files(r)
	if err != nil {
		return err
	}
	n, err := strconv.Atoi(r.PathValue("image"))
	if err != nil || n < 0 {
		return missing("image")
	}
	data, _, err := a.transcripts.Image(files, r.PathValue("message"), n)
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable") // entries never change
	return serveImage(w, data)
}

var exportTypes = map[string]string{"md": "text/markdown; charset=utf-8", "jsonl": "application/jsonl"}

func (a *API) export(w http.ResponseWriter, r *http.Request) error {
	format := cmp.Or(r.URL.Query().Get("format"), "md")
	if exportTypes[format] == "" {
		return problem.Invalid("format", "format must be md or jsonl")
	}
	s, err := a.session(r)
	if err != nil {
		return err
	}
	files, err := a.files(r)
	if err != nil {
		return err
	}
	name := cmp.Or(clip.Slug(s.Title), s.SessionID) + "." + format
	w.Header().Set("Content-Type", exportTypes[format])
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	if err := transcript.Export(w, s.Title, files, format); err != nil {
		a.Log.Warn("export cut short", "session", s.SessionID, "err", err)
		panic(http.ErrAbortHandler) // the only way left to tell the client that the file is not whole
	}
	return nil
}
