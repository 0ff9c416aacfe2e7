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
	"io"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pier/pier/internal/util/memlimit"
	"github.com/pier/pier/queue"
)

// These are the limits that pi applies to images it reads itself. It counts
// 4.5 MiB of base64.
const (
	maxSide  = 2000
	maxBytes = (9 << 19) / 4 * 3
)

// ErrDamaged means that an image claims a known format, and cannot be decoded.
var ErrDamaged = errors.New("the image is damaged")

// Refusal says that one of the images is in no known format, or is past a limit.
type Refusal struct {
	Index int
	error
}

// Fitted is an image as a model takes it, or else as it came, with its Damage.
type Fitted struct {
	queue.Image
	Damage error
}

var decoding = memlimit.New(maxMemory)

// Fit returns the images upright, within providers' limits and under their true
// media types. One that is all that already keeps its bytes. A *Refusal comes
// before any is decoded.
func Fit(ctx context.Context, images ...queue.Image) ([]Fitted, error) {
	fitted, files := make([]Fitted, len(images)), make([]*file, len(images))
	for i, in := range images {
		var err error
		if fitted[i].Image = in; !recent.has(in) {
			files[i], err = inspect(in)
		}
		if errors.Is(err, ErrDamaged) {
			fitted[i].Damage = err
		} else if err != nil {
			return nil, &Refusal{i, err}
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		if f != nil {
			group.Go(func() error { return fitted[i].fit(ctx, f) })
		}
	}
	return fitted, errors.Join(group.Wait(), ctx.Err())
}

func (out *Fitted) fit(ctx context.Context, f *file) error {
	release, err := decoding.Take(ctx, f.memory())
	if err != nil {
		return err
	}
	defer release()
	decoded, _, err := image.Decode(abandonable{ctx, bytes.NewReader(f.data)})
	if err != nil {
		out.Damage = fmt.Errorf("%w: %w", ErrDamaged, err)
		return nil
	}
	data, kind, turn := f.data, f.kind, orientationOf(f.data, f.kind)
	redraw := turn != upright || max(f.Width, f.Height) > maxSide || len(data) > maxBytes || kind == "image/bmp"
	if redraw {
		_, lossy := decoded.(*image.YCbCr)
		if data, kind, err = encode(turn.apply(shrink(decoded, maxSide)), lossy || kind == "image/jpeg"); err != nil {
			return err
		}
	}
	if redraw || strings.ContainsAny(out.Data, "\r\n") {
		out.Data = base64.StdEncoding.EncodeToString(data)
	}
	out.Type, out.MimeType = "image", kind
	recent.add(out.Image)
	return nil
}

// abandonable ends a decoder's work when nobody waits for it any more.
type abandonable struct {
	ctx context.Context
	io.Reader
}

func (a abandonable) Read(p []byte) (int, error) {
	if err := a.ctx.Err(); err != nil {
		return 0, err
	}
	return a.Reader.Read(p)
}

// FitRow fits a row's images. A damaged one gives way to a note in the text, as
// it does in pi, and the rest of the row goes on.
func FitRow(ctx context.Context, row queue.Row) (queue.Row, error) {
	if len(row.Images) == 0 {
		return row, nil
	}
	fitted, err := Fit(ctx, row.Images...)
	if err != nil {
		return row, err
	}
	row.Images = nil
	for _, f := range fitted {
		if f.Damage != nil {
			row.Text = strings.TrimSpace(row.Text + "\n\n[Image omitted: " + f.Damage.Error() + "]")
		} else {
			row.Images = append(row.Images, f.Image)
		}
	}
	return row, nil
}
