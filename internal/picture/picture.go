// Package picture makes an image fit for a model.
//
// An image that a provider refuses stays in the transcript and fails every later
// request, so each is decoded in full before pi gets it.
package picture

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"net/http"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp" // registers the format
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format

	"github.com/pier/pier/queue"
)

const (
	// maxSide and maxBytes are the limits that pi applies to images it reads
	// itself. pi counts 4.5 MiB of base64.
	maxSide  = 2000
	maxBytes = (9 << 19) / 4 * 3
	// maxPixels bounds the memory of decoding. It admits a 64-megapixel photo.
	maxPixels   = 70_000_000
	jpegQuality = 85
)

// ErrDamaged means that an image claims a known format, and cannot be decoded.
var ErrDamaged = errors.New("the image is damaged")

var formats = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"}

// decoding admits one large image at a time.
var decoding = make(chan struct{}, 1)

// Sniff returns the media type of an image that Fit takes, or "" for other data.
func Sniff(data []byte) string {
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return kind
	case "image/bmp":
		// Its signature is only "BM", with which a text may start too.
		if _, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil {
			return kind
		}
	}
	return ""
}

// Fit returns the image upright, within providers' limits and under its true
// media type. One that is all that already keeps its bytes.
func Fit(in queue.Image) (queue.Image, error) {
	data, err := base64.StdEncoding.DecodeString(in.Data)
	if err != nil {
		return queue.Image{}, fmt.Errorf("the image is not base64: %w", err)
	}
	kind := Sniff(data)
	if kind == "" && slices.Contains(formats, strings.ToLower(in.MimeType)) {
		return queue.Image{}, fmt.Errorf("%w: its bytes are not %s", ErrDamaged, in.MimeType)
	} else if kind == "" {
		return queue.Image{}, errors.New("the image is not a PNG, JPEG, GIF, WebP or BMP")
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return queue.Image{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	pixels := int64(size.Width) * int64(size.Height)
	if pixels == 0 || pixels > maxPixels {
		return queue.Image{}, fmt.Errorf("the image has %d×%d pixels, and may have from one to %d million", size.Width, size.Height, maxPixels/1_000_000)
	}
	if pixels > maxSide*maxSide {
		decoding <- struct{}{}
		defer func() { <-decoding }()
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return queue.Image{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	turn := orientationOf(data, kind)
	if turn != upright || max(size.Width, size.Height) > maxSide || len(data) > maxBytes || kind == "image/bmp" {
		if data, kind, err = encode(turn.apply(shrink(decoded, maxSide)), kind); err != nil {
			return queue.Image{}, err
		}
	} else if !strings.ContainsAny(in.Data, "\r\n") {
		return queue.Image{Type: "image", Data: in.Data, MimeType: kind}, nil
	}
	return queue.Image{Type: "image", Data: base64.StdEncoding.EncodeToString(data), MimeType: kind}, nil
}

// FitRow fits a row's images. A damaged one gives way to a note in the text, as
// it does in pi, and the rest of the row goes on.
func FitRow(_ context.Context, row queue.Row) (queue.Row, error) {
	images := row.Images
	row.Images = nil
	for _, image := range images {
		switch fitted, err := Fit(image); {
		case errors.Is(err, ErrDamaged):
			row.Text = strings.TrimSpace(row.Text + "\n\n[Image omitted: " + err.Error() + "]")
		case err != nil:
			return row, err
		default:
			row.Images = append(row.Images, fitted)
		}
	}
	return row, nil
}

// shrink halves an image until one last step is left. Each step then sees every
// pixel, as a wide filter would, in a fraction of its memory.
func shrink(src image.Image, side int) *image.RGBA {
	for {
		size := src.Bounds().Size()
		longest := max(size.X, size.Y)
		next := min(longest, max(side, longest/2))
		dst := image.NewRGBA(image.Rect(0, 0, max(1, (size.X*next+longest/2)/longest), max(1, (size.Y*next+longest/2)/longest)))
		draw.ApproxBiLinear.Scale(dst, dst.Rect, src, src.Bounds(), draw.Src, nil)
		if next <= side {
			return dst
		}
		src = dst
	}
}

// encode keeps screenshots and drawings lossless while they fit.
func encode(img *image.RGBA, original string) (data []byte, kind string, err error) {
	var out bytes.Buffer
	if original != "image/jpeg" {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, img); err != nil || out.Len() <= maxBytes {
			return out.Bytes(), "image/png", err
		}
		// JPEG has no transparency, and would show it as black.
		paper := image.NewRGBA(img.Rect)
		draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(paper, paper.Rect, img, image.Point{}, draw.Over)
		img = paper
	}
	for {
		out.Reset()
		if err := jpeg.Encode(&out, img, &jpeg.Options{Quality: jpegQuality}); err != nil || out.Len() <= maxBytes {
			return out.Bytes(), "image/jpeg", err
		}
		img = shrink(img, max(img.Rect.Dx(), img.Rect.Dy())*3/4)
	}
}
