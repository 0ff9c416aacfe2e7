package acp

import (
	"context"
	"encoding/base64"
	"net/url"
	"path"
	"strconv"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/markdown"
	"github.com/pier/pier/queue"
)

// draft is a prompt's content as pier takes it.
type draft struct {
	text   string
	images []queue.Image
	files  []file
	// plain means that it came as one block of text.
	plain bool
}

type file struct {
	name string
	data []byte
}

// compose names each file where the editor put it in the text. The embedded ones are attached too, since they may be unsaved.
func compose(blocks []sdk.ContentBlock) (d draft, _ error) {
	for i, block := range blocks {
		switch {
		case block.Text != nil:
			d.add(block.Text.Text)
		case block.Image != nil:
			d.images = append(d.images, queue.Image{Type: "image", Data: block.Image.Data, MimeType: block.Image.MimeType})
		case block.ResourceLink != nil:
			d.add(mention(block.ResourceLink.Uri))
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			text := block.Resource.Resource.TextResourceContents
			d.embed(text.Uri, []byte(text.Text))
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			blob := block.Resource.Resource.BlobResourceContents
			data, err := base64.StdEncoding.DecodeString(blob.Blob)
			if err != nil {
				return d, invalid("prompt[%d]: the blob is not base64: %v", i, err)
			}
			d.embed(blob.Uri, data)
		default:
			return d, invalid("prompt[%d]: pier takes text, images, links and embedded files", i)
		}
	}
	d.plain = len(blocks) == 1 && blocks[0].Text != nil
	return d, nil
}

// add keeps two blocks from running into one word.
func (d *draft) add(text string) {
	if d.text == strings.TrimRightFunc(d.text, unicode.IsSpace) && text == strings.TrimLeftFunc(text, unicode.IsSpace) && d.text != "" && text != "" {
		d.text += " "
	}
	d.text += text
}

func (d *draft) embed(uri string, data []byte) {
	d.add(mention(uri))
	if len(data) > 0 {
		d.files = append(d.files, file{path.Base(place(uri)), data})
	}
}

// mention quotes a place, so that a path at the start of a message is not taken for a command.
func mention(uri string) string { return markdown.Code(place(uri)) }

// place returns a file's path, with the lines that are meant, or any other address as it is.
func place(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		return strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
	}
	return uri
}

// check refuses a command that would run the editor's context as its own words.
func (d draft) check() error {
	if command, is := queue.ParseCommand(queue.Row{Text: d.text}); is && !d.plain {
		return invalid("/%s is a command, and takes no files, images or further blocks", command.Name)
	}
	return nil
}

// upload returns the prompt, once its files are with the server.
func (d draft) upload(ctx context.Context, c *client.Client, key string) (client.Prompt, error) {
	p := client.Prompt{Message: d.text, Images: d.images, StreamingBehavior: string(queue.FollowUp)}
	for i, f := range d.files {
		attached, err := c.Attach(client.WithKey(ctx, key+"-"+strconv.Itoa(i)), f.name, f.data)
		if err != nil {
			return p, err
		}
		p.AttachmentIDs = append(p.AttachmentIDs, attached.AttachmentID)
	}
	return p, nil
}
