package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/picture"
	"github.com/pier/pier/internal/problem"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

const (
	// A text file up to this size goes into the message itself.
	inlineText = 32 << 10
	// Other files go here, in the session's folder: the agent may read that in
	// every mode, and it is there on any node that can take the session over.
	attachmentFolder = ".pier-attachments"
	longestName      = 200
)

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
	file.ID = fmt.Sprintf("att_%.16x", sha256.Sum256(append([]byte(file.Name+"/"), data...)))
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

// prepare turns a prompt's attachments into images and text, and fits its
// images to what models take. The row then depends on no upload.
func (a *API) prepare(ctx context.Context, s *session.Session, p client.Prompt) (client.Prompt, error) {
	if err := fit(p.Images); err != nil {
		return p, err
	}
	var onDisk []store.Attachment
	var text strings.Builder
	text.WriteString(p.Message)
	size := 0
	for i, id := range p.AttachmentIDs {
		file, err := store.Attachment{}, store.ErrNotFound
		if plausibleID(id) {
			file, err = stored(a.Store.Attachment(ctx, id))
		}
		if errors.Is(err, store.ErrNotFound) {
			return p, problem.Invalid(fmt.Sprintf("attachmentIds[%d]", i), "attachmentIds[%d] is unknown or has expired: upload the file again", i)
		} else if err != nil {
			return p, err
		}
		if size += len(file.Data); size > client.MaxRequest {
			return p, problem.TooLarge("the attachments of one message", client.MaxRequest)
		}
		switch {
		case picture.Sniff(file.Data) != "":
			image, err := picture.Fit(queue.Image{Data: base64.StdEncoding.EncodeToString(file.Data)})
			if err != nil {
				return p, problem.Invalid(fmt.Sprintf("attachmentIds[%d]", i), "%s: %v", file.Name, err)
			}
			p.Images = append(p.Images, image)
		case len(file.Data) <= inlineText && utf8.Valid(file.Data) && !bytes.Contains(file.Data, []byte{0}):
			fmt.Fprintf(&text, "\n\n<file name=\"%s\">\n%s\n</file>", file.Name, bytes.TrimPrefix(file.Data, byteOrderMark))
		default:
			onDisk = append(onDisk, file)
			fmt.Fprintf(&text, "\n\nAttached file: %s", place(file))
		}
	}
	if p.Message == "" {
		p.Message = strings.TrimLeft(text.String(), "\n")
	} else {
		p.Message = text.String()
	}
	p.AttachmentIDs = nil
	if len(onDisk) == 0 {
		return p, nil
	}
	info := s.Info()
	if info.Status == client.StatusArchived { // it takes no new row
		return p, nil
	}
	return p, folderProblem("attachmentIds", save(info.Cwd, onDisk))
}

func place(file store.Attachment) string { return filepath.Join(attachmentFolder, file.ID, file.Name) }

// save writes files below cwd, where no link can lead them elsewhere, and hides them from git.
func save(cwd string, files []store.Attachment) error {
	folder, err := os.OpenRoot(cwd)
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, file := range files {
		if err := folder.MkdirAll(filepath.Dir(place(file)), 0o700); err != nil {
			return err
		}
		out, err := folder.OpenFile(place(file), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
		if err != nil {
			return err
		}
		_, err = out.Write(file.Data)
		if err = errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	return folder.WriteFile(filepath.Join(attachmentFolder, ".gitignore"), []byte("*\n"), 0o600)
}

// fit replaces each image with one that models take. A damaged one stays as it
// is, since pi takes those too: picture.FitRow keeps it from the model.
func fit(images []queue.Image) error {
	for i, image := range images {
		if base64.StdEncoding.DecodedLen(len(image.Data)) > queue.MaxImageBytes+2 { // padding counts as two bytes
			return problem.TooLarge("an image", queue.MaxImageBytes)
		}
		if image.Type != "image" {
			return problem.Invalid(fmt.Sprintf("images[%d].type", i), `images[%d].type must be "image"`, i)
		}
		switch fitted, err := picture.Fit(image); {
		case err == nil:
			images[i] = fitted
		case !errors.Is(err, picture.ErrDamaged):
			return problem.Invalid(fmt.Sprintf("images[%d].data", i), "images[%d]: %v", i, err)
		}
	}
	return nil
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
