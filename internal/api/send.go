package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api/problem"
	"github.com/pier/pier/internal/pi/picture"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/memlimit"
	"github.com/pier/pier/internal/workspace"
	"github.com/pier/pier/queue"
)

const (
	// A text file up to this size goes into the message itself.
	inlineText = 32 << 10
	maxFiles   = 100
)

var errTooManyFiles = &queue.Error{Code: queue.TooLarge, Message: fmt.Sprintf("a message may have at most %d images and attachments", maxFiles)}

// attachmentsMemory is for the uploads that messages read back. A request of a
// few bytes can name all that one may hold.
var attachmentsMemory = memlimit.New(4 * client.MaxAttachment)

func (a *API) send(via session.Via) func(exchange, *session.Session, *body[client.Prompt]) (client.Accepted, error) {
	return func(x exchange, s *session.Session, in *body[client.Prompt]) (client.Accepted, error) {
		ctx, request, prompt := x.Context(), requestID(x.Request), in.Body
		if len(prompt.Images)+len(prompt.AttachmentIDs) > maxFiles {
			return client.Accepted{}, errTooManyFiles
		}
		if err := fit(ctx, prompt.Images); err != nil {
			return client.Accepted{}, err
		}
		send := func() (client.Accepted, error) {
			rowID, err := s.Send(ctx, via, request, prompt)
			return client.Accepted{OK: true, RowID: rowID}, err
		}
		if len(prompt.AttachmentIDs) == 0 {
			return send()
		}
		release, err := attachmentsMemory.Take(ctx, int64(len(prompt.AttachmentIDs))*client.MaxAttachment)
		if err != nil {
			return client.Accepted{}, err
		}
		defer release()
		files, err := a.unpack(ctx, &prompt, cmp.Or(request, rand.Text()))
		if err != nil {
			return client.Accepted{}, err
		}
		info := s.Info()
		if info.Status == client.StatusArchived { // it takes no new row
			return send()
		}
		folder, err := a.Sessions.Folder(ctx, info.SessionID)
		if err != nil {
			return client.Accepted{}, err
		}
		undo, err := workspace.Attach(folder.Dir, files)
		if err != nil {
			return client.Accepted{}, folderProblem("attachmentIds", err)
		}
		accepted, err := send()
		if err != nil && classify(err).GetStatus() < http.StatusInternalServerError { // after other failures the row may exist
			undo()
		}
		return accepted, err
	}
}

// unpack turns a prompt's attachments into images, text and the files that the
// text names. The row then depends on no upload. Each request has its own copy
// of a file, and a repeat of it has the same.
func (a *API) unpack(ctx context.Context, p *client.Prompt, request string) (files []workspace.Attachment, err error) {
	uploads, err := a.uploads(ctx, p.AttachmentIDs)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	var images []queue.Image
	var imageAt []int
	for i, file := range uploads {
		switch {
		case picture.Sniff(file.Data) != "":
			images, imageAt = append(images, asImage(file.Data)), append(imageAt, i)
		case len(file.Data) <= inlineText && utf8.Valid(file.Data) && !bytes.Contains(file.Data, []byte{0}):
			fmt.Fprintf(&text, "\n\n<file name=\"%s\">\n%s\n</file>", file.Name, bytes.TrimPrefix(file.Data, byteOrderMark))
		default:
			saved := workspace.Attachment{Folder: fmt.Sprintf("%.8x", sha256.Sum256([]byte(request+file.ID+p.Message))), Name: file.Name, Data: file.Data}
			files = append(files, saved)
			fmt.Fprintf(&text, "\n\nAttached file: %s", saved.Path())
		}
	}
	refuse := func(image int, why error) error {
		return problem.Invalid(fmt.Sprintf("attachmentIds[%d]", imageAt[image]), "%s: %v", uploads[imageAt[image]].Name, why)
	}
	fitted, err := picture.Fit(ctx, images...)
	if refusal, ok := errors.AsType[*picture.Refusal](err); ok {
		return nil, refuse(refusal.Index, err)
	} else if err != nil {
		return nil, err
	}
	for i, image := range fitted {
		if image.Damage != nil {
			return nil, refuse(i, image.Damage)
		}
		p.Images = append(p.Images, image.Image)
	}
	if p.Message == "" {
		p.Message = strings.TrimLeft(text.String(), "\n")
	} else {
		p.Message += text.String()
	}
	p.AttachmentIDs = nil
	return files, nil
}

func (a *API) uploads(ctx context.Context, ids []string) (files []store.Attachment, _ error) {
	size := 0
	for i, id := range ids {
		file, err := store.Attachment{}, store.ErrNotFound
		if plausibleID(id) {
			file, err = stored(a.Store.Attachment(ctx, id))
		}
		if errors.Is(err, store.ErrNotFound) {
			return nil, problem.Invalid(fmt.Sprintf("attachmentIds[%d]", i), "attachmentIds[%d] is unknown or has expired: upload the file again", i)
		} else if err != nil {
			return nil, err
		}
		if size += len(file.Data); size > client.MaxRequest {
			return nil, problem.TooLarge("the attachments of one message", client.MaxRequest)
		}
		files = append(files, file)
	}
	return files, nil
}

// fit replaces each image with one that models take. A damaged one stays as it
// is, since pi takes those too: picture.FitRow keeps it from the model.
func fit(ctx context.Context, images []queue.Image) error {
	switch {
	case len(images) == 0:
		return nil
	case len(images) > maxFiles:
		return errTooManyFiles
	}
	for i, image := range images {
		if base64.StdEncoding.DecodedLen(len(image.Data)) > queue.MaxImageBytes+2 { // padding counts as two bytes
			return problem.TooLarge("an image", queue.MaxImageBytes)
		}
		if image.Type != "image" {
			return problem.Invalid(fmt.Sprintf("images[%d].type", i), `images[%d].type must be "image"`, i)
		}
	}
	fitted, err := picture.Fit(ctx, images...)
	if refusal, ok := errors.AsType[*picture.Refusal](err); ok {
		return problem.Invalid(fmt.Sprintf("images[%d].data", refusal.Index), "images[%d]: %v", refusal.Index, err)
	} else if err != nil {
		return err
	}
	for i := range fitted {
		images[i] = fitted[i].Image
	}
	return nil
}
