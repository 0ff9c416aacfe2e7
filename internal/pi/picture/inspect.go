package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // registers the format
	"iter"
	"net/http"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"  // registers the format
	_ "golang.org/x/image/webp" // registers the format

	"github.com/pier/pier/queue"
)

// A file of a few hundred bytes can ask for any amount of work.
const (
	// maxPixels admits a 64-megapixel photo.
	maxPixels = 70_000_000
	// maxMemory is for one image, and also for all that are decoded at once.
	maxMemory = 512 << 20
	// Each scan of a progressive JPEG is a pass over all of it. Encoders write about ten.
	maxScans = 500
)

var formats = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"}

// Sniff returns the media type of an image that Fit takes, or "" for other data.
func Sniff(data []byte) string {
	kind := http.DetectContentType(data)
	if kind == "image/bmp" {
		// Its signature is only "BM", with which a text may start too.
		if _, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil {
			return ""
		}
	}
	if !slices.Contains(formats, kind) {
		return ""
	}
	return kind
}

// file is an image of which only the header has been read.
type file struct {
	image.Config
	data []byte
	kind string
}

func inspect(in queue.Image) (*file, error) {
	data, err := base64.StdEncoding.DecodeString(in.Data)
	if err != nil {
		return nil, fmt.Errorf("the image is not base64: %w", err)
	}
	f := &file{data: data, kind: Sniff(data)}
	if f.kind == "" && slices.Contains(formats, strings.ToLower(in.MimeType)) {
		return nil, fmt.Errorf("%w: its bytes are not %s", ErrDamaged, in.MimeType)
	} else if f.kind == "" {
		return nil, errors.New("the image is not a PNG, JPEG, GIF, WebP or BMP")
	}
	if f.Config, _, err = image.DecodeConfig(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	switch pixels := int64(f.Width) * int64(f.Height); {
	case pixels == 0 || pixels > maxPixels:
		return nil, fmt.Errorf("the image has %d×%d pixels, and may have from one to %d million", f.Width, f.Height, maxPixels/1_000_000)
	case f.memory() > maxMemory:
		return nil, fmt.Errorf("the image would take %d MiB to decode, past the limit of %d MiB: scale it down", f.memory()>>20, maxMemory>>20)
	case f.kind == "image/jpeg" && f.jpegFrame().progressive && bytes.Count(data, []byte{0xFF, startOfScan}) > maxScans:
		return nil, fmt.Errorf("the image has more than %d scans", maxScans)
	}
	return f, nil
}

// memory estimates, from above, the bytes that decoding and scaling take.
func (f *file) memory() int64 {
	const scaled = 4.0 / 3 // a quarter as many pixels of four bytes, a quarter of that, and so on
	const interlaceAt = 28
	perPixel := 4.0
	switch f.kind {
	case "image/jpeg":
		frame := f.jpegFrame()
		if perPixel = frame.samples; frame.progressive {
			perPixel += 4 * frame.samples // every coefficient is kept until the last scan
		}
		if f.ColorModel == color.RGBAModel || f.ColorModel == color.CMYKModel {
			perPixel += 4
		}
	case "image/png":
		if f.ColorModel == color.RGBA64Model || f.ColorModel == color.NRGBA64Model || f.ColorModel == color.Gray16Model {
			perPixel = 8
		}
		if f.data[interlaceAt] != 0 {
			perPixel *= 2
		}
	case "image/webp":
		perPixel = 6.5
	}
	// Decoders keep two rows beside the image, which counts in a very flat one.
	decoded := float64(f.Width) * float64(f.Height+2) * (perPixel + scaled)
	redrawn := 12 * min(f.Width, maxSide) * min(f.Height, maxSide) // scaled, turned and encoded
	return int64(decoded) + int64(redrawn)
}

// The markers of JPEG's segments.
const (
	baselineFrame    = 0xC0
	progressiveFrame = 0xC2
	startOfScan      = 0xDA
)

// jpegSegments yields each marker before the first scan, with the rest of the
// file from its content on. It stops at anything irregular.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := skip(data, 2); len(rest) > 4 && rest[0] == 0xFF; rest = skip(rest, 2+int64(binary.BigEndian.Uint16(rest[2:]))) {
			marker := rest[1]
			if hasLength := marker >= baselineFrame && (marker < 0xD0 || marker > startOfScan) && marker != 0xFF; !hasLength || !yield(marker, rest[4:]) {
				return
			}
		}
	}
}

func skip(data []byte, n int64) []byte { return data[min(n, int64(len(data))):] }

type jpegFrame struct {
	progressive bool
	// samples is how many a pixel has, on average.
	samples float64
}

// jpegFrame assumes the worst of a file whose frame it cannot find.
func (f *file) jpegFrame() jpegFrame {
	const countAt, componentSize = 5, 3
	for marker, content := range jpegSegments(f.data) {
		if marker > progressiveFrame || len(content) <= countAt+4*componentSize {
			continue
		}
		all, finest := 0, 1
		for component := range slices.Chunk(content[countAt+1:][:componentSize*min(4, content[countAt])], componentSize) {
			blocks := int(component[1]>>4) * int(component[1]&0xF)
			all, finest = all+blocks, max(finest, blocks)
		}
		return jpegFrame{marker == progressiveFrame, float64(all) / float64(finest)}
	}
	return jpegFrame{progressive: true, samples: 4}
}
