package api

import (
	"cmp"
	"mime"
	"net/http"
	"path/filepath"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/picture"
)

const filePath = "Relative to the session's folder, or absolute and inside it."

type fileQuery struct {
	Path string `query:"path" doc:"Relative to the session's folder, or absolute and inside it. The folder itself unless set."`
}

func (a *API) getFile(x exchange, in *fileQuery) (client.File, error) {
	folder, err := a.Sessions.Folder(x.Context(), x.PathValue("id"))
	if err != nil {
		return client.File{}, err
	}
	file, err := folder.Read(in.Path)
	return file, folderProblem("", err)
}

// getFileContent never names a type that a browser would run: an HTML or SVG file is only bytes to save.
func (a *API) getFileContent(w http.ResponseWriter, r *http.Request) error {
	folder, err := a.Sessions.Folder(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	f, err := folder.Open(r.URL.Query().Get("path"))
	if err != nil {
		return folderProblem("", err)
	}
	defer f.Close()
	start := make([]byte, 4<<10)
	n, _ := f.ReadAt(start, 0) // a shorter file is no failure
	h := w.Header()
	h.Set("Content-Type", cmp.Or(picture.Sniff(start[:n]), "application/octet-stream"))
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(f.Name())}))
	h.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	http.ServeContent(w, r, "", time.Time{}, f)
	return nil
}
