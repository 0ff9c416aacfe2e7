package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/pi/picture"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

const longestName = 200

func (a *API) attach(w http.ResponseWriter, r *http.Request) error {
	name, data, err := uploaded(r)
	switch {
	case err != nil:
		return problem.Invalid("file", "the form holds no readable file: %v", err)
	case len(data) == 0:
		return problem.Invalid("file", "the file is empty")
	case len(data) > client.MaxAttachment:
		return problem.TooLarge("an attachment", client.MaxAttachment)
	}
	file := store.Attachment{Name: fileName(name), MimeType: cmp.Or(picture.Sniff(data), http.DetectContentType(data)), Data: data}
	hash := sha256.New()
	hash.Write([]byte(file.Name + "/"))
	hash.Write(data)
	file.ID = fmt.Sprintf("att_%.16x", hash.Sum(nil))
	if picture.Sniff(data) != "" {
		// Fitting it now, while a person types, spares the message the wait. What
		// cannot be fitted stays as it is, and the message that names it is refused.
		if fitted, err := picture.Fit(r.Context(), asImage(data)); err == nil {
			file.MimeType = fitted[0].MimeType
			if file.Data, err = imageBytes(fitted[0].Image); err != nil {
				return err
			}
		}
	}
	if _, err := stored(done, a.Store.PutAttachment(r.Context(), file)); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, client.Attachment{AttachmentID: file.ID, Name: file.Name, MimeType: file.MimeType})
	return nil
}

// uploaded returns the first file of a form, or else the body itself.
func uploaded(r *http.Request) (name string, data []byte, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "multipart/form-data" {
		data, err = io.ReadAll(r.Body)
		return r.URL.Query().Get("name"), data, err
	}
	form, err := r.MultipartReader()
	if err != nil {
		return "", nil, err
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return "", nil, err
		}
		if part.FileName() != "" || part.FormName() == "file" {
			data, err = io.ReadAll(part)
			return part.FileName(), data, err
		}
	}
}

// fileName makes a client's name for a file safe as a path segment and in a message.
func fileName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`"<>`, r) {
			return '_'
		}
		return r
	}, path.Base("/"+strings.ReplaceAll(name, `\`, "/")))
	name = strings.ToValidUTF8(name[max(0, len(name)-longestName):], "") // the end holds the extension
	return cmp.Or(strings.TrimLeft(name, "./"), "file")
}

func asImage(data []byte) queue.Image {
	return queue.Image{Type: "image", Data: base64.StdEncoding.EncodeToString(data), MimeType: picture.Sniff(data)}
}

func imageBytes(image queue.Image) ([]byte, error) {
	return base64.StdEncoding.DecodeString(image.Data)
}

// serveImage goes by the bytes and not by their label, so that a transcript
// cannot have a page or a script served from this origin.
func serveImage(w http.ResponseWriter, data []byte) error {
	w.Header().Set("Content-Type", cmp.Or(picture.Sniff(data), "application/octet-stream"))
	_, _ = w.Write(data) // fails only if the client has left
	return nil
}
