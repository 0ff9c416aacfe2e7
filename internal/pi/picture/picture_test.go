package picture

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	"github.com/pier/pier/queue"
)

// quarters is red and green above, blue and white below.
func quarters(width, height int) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i, c := range []color.RGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {255, 255, 255, 255}} {
		area := image.Rect(0, 0, width/2, height/2).Add(image.Pt(i%2*width/2, i/2*height/2))
		draw.Draw(img, area, image.NewUniform(c), image.Point{}, draw.Src)
	}
	return img
}

// corners names the colours of an image's quarters in reading order.
func corners(img image.Image) (names string) {
	size := img.Bounds().Size()
	for i := range 4 {
		r, g, b, _ := img.At(size.X/4+i%2*size.X/2, size.Y/4+i/2*size.Y/2).RGBA()
		names += string("KBGCRMYW"[r>>15<<2|g>>15<<1|b>>15])
	}
	return names
}

func exif(order binary.AppendByteOrder, value uint16) []byte {
	tiff := order.AppendUint32(order.AppendUint16([]byte(map[bool]string{true: "II", false: "MM"}[order == binary.LittleEndian]), 42), 8)
	tiff = order.AppendUint16(tiff, 2)
	for _, tag := range []uint16{0x0100, 0x0112} {
		tiff = order.AppendUint16(order.AppendUint16(order.AppendUint32(order.AppendUint16(order.AppendUint16(tiff, tag), 3), 1), value), 0)
	}
	return tiff
}

func photo(t testing.TB, img image.Image, tiff []byte) []byte {
	const exifPrefix = "Exif\x00\x00"
	var out bytes.Buffer
	if err := jpeg.Encode(&out, img, nil); err != nil {
		t.Fatal(err)
	}
	head := binary.BigEndian.AppendUint16([]byte{0xFF, 0xD8, 0xFF, 0xE1}, uint16(2+len(exifPrefix)+len(tiff)))
	return slices.Concat(head, []byte(exifPrefix), tiff, out.Bytes()[2:])
}

func drawing(t testing.TB, img image.Image) []byte {
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, img); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func pngChunk(kind string, data []byte) []byte {
	body := append([]byte(kind), data...)
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), body...), crc32.ChecksumIEEE(body))
}

func attached(data []byte) queue.Image {
	return queue.Image{Type: "image", Data: base64.StdEncoding.EncodeToString(data), MimeType: "image/whatever"}
}

func fitOne(t testing.TB, in queue.Image) (queue.Image, error) {
	out, err := Fit(t.Context(), in)
	if err != nil {
		return in, err
	}
	return out[0].Image, out[0].Damage
}

// fitted also checks the size and the media type of the result.
func fitted(t *testing.T, data []byte) (image.Image, string) {
	t.Helper()
	out, err := fitOne(t, attached(data))
	if err != nil {
		t.Fatal(err)
	}
	img, format, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(out.Data)))
	if err != nil || out.MimeType != "image/"+format || len(out.Data) > 9<<19 {
		t.Fatalf("a %s of %d bytes called %s: %v", format, len(out.Data), out.MimeType, err)
	}
	return img, format
}

func TestAPhotoEndsScaledAndUpright(t *testing.T) {
	img, format := fitted(t, photo(t, quarters(4832, 2756), exif(binary.BigEndian, 6)))
	if size := img.Bounds().Size(); size != image.Pt(1141, 2000) || corners(img) != "BRWG" || format != "jpeg" {
		t.Errorf("got a %s of %v with corners %s", format, size, corners(img))
	}
}

func TestEveryOrientation(t *testing.T) {
	const afterHeader = 33
	for value, want := range []string{"RGBW", "RGBW", "GRWB", "WBGR", "BWRG", "RBGW", "BRWG", "WGBR", "GWRB", "RGBW"} {
		plain := drawing(t, quarters(64, 32))
		for _, data := range [][]byte{
			photo(t, quarters(64, 32), exif(binary.LittleEndian, uint16(value))),
			slices.Insert(plain, afterHeader, pngChunk("eXIf", exif(binary.BigEndian, uint16(value)))...),
		} {
			if img, format := fitted(t, data); corners(img) != want {
				t.Errorf("%s with orientation %d: got %s, want %s", format, value, corners(img), want)
			}
		}
	}
}

// webp returns a container that holds Exif and no pixels.
func webp(tiff []byte) []byte {
	chunk := func(kind string, data []byte) []byte {
		return append(binary.LittleEndian.AppendUint32([]byte(kind), uint32(len(data))), data...)
	}
	return chunk("RIFF", append([]byte("WEBP"), chunk("EXIF", tiff)...))
}

func TestAWebPHasAnOrientationToo(t *testing.T) {
	for _, label := range []string{"", "Exif\x00\x00"} {
		data := webp(append([]byte(label), exif(binary.LittleEndian, 3)...))
		if got := orientationOf(data, "image/webp"); got != (orientation{mirror: true, flip: true}) {
			t.Errorf("after %q: got %+v", label, got)
		}
	}
}

func TestAFitImageKeepsItsBytes(t *testing.T) {
	in := attached(drawing(t, quarters(2000, 8)))
	if out, err := fitOne(t, in); err != nil || out.Data != in.Data || out.MimeType != "image/png" {
		t.Errorf("got %s, same bytes %t, %v", out.MimeType, out.Data == in.Data, err)
	}
}

func TestFormats(t *testing.T) {
	var bitmap bytes.Buffer
	if err := bmp.Encode(&bitmap, quarters(8, 8)); err != nil {
		t.Fatal(err)
	}
	noise := image.NewNRGBA(image.Rect(0, 0, 1100, 1100))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for name, c := range map[string]struct {
		data   []byte
		format string
		size   image.Point
	}{
		"a bitmap":          {bitmap.Bytes(), "png", image.Pt(8, 8)},
		"a wide screenshot": {drawing(t, quarters(9000, 2)), "png", image.Pt(2000, 1)},
		"a heavy drawing":   {drawing(t, noise), "jpeg", image.Pt(1100, 1100)},
	} {
		if img, format := fitted(t, c.data); format != c.format || img.Bounds().Size() != c.size {
			t.Errorf("%s became a %s of %v", name, format, img.Bounds().Size())
		}
	}
}

// claiming returns a small PNG whose header claims much.
func claiming(t *testing.T, width, height uint32, depth, interlace byte) queue.Image {
	small := drawing(t, quarters(8, 8))
	header := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height), depth, 6, 0, 0, interlace)
	return attached(slices.Concat(small[:8], pngChunk("IHDR", header), small[33:]))
}

// framed returns a small JPEG whose frame is of that kind and claims a square of that side.
func framed(t *testing.T, marker byte, side uint16, luma byte) []byte {
	data := photo(t, quarters(8, 8), nil)
	_, after, _ := bytes.Cut(data, []byte{0xFF, baselineFrame})
	frame := data[len(data)-len(after)-2:]
	frame[1], frame[11] = marker, luma
	binary.BigEndian.PutUint16(frame[5:], side)
	binary.BigEndian.PutUint16(frame[7:], side)
	return data
}

func TestRefusals(t *testing.T) {
	whole := drawing(t, quarters(64, 64))
	for _, c := range []struct {
		want string
		in   queue.Image
	}{
		{"not base64", queue.Image{Data: "*"}},
		{"not a PNG", attached([]byte("BMW is not a bitmap"))},
		{"damaged", attached(whole[:len(whole)/2])},
		{"65536×65536 pixels", claiming(t, 65536, 65536, 8, 0)},
		{"512 MiB", claiming(t, 8000, 8000, 16, 0)},
		{"512 MiB", claiming(t, 8000, 8000, 8, 1)},
		{"512 MiB", claiming(t, 64_000_000, 1, 8, 0)},
		{"512 MiB", attached(framed(t, progressiveFrame, 7000, 0x11))},
		{"512 MiB", attached(slices.Insert(framed(t, progressiveFrame, 7000, 0x11), 2, 0xFF, 0xFF))},
		{"500 scans", attached(append(framed(t, progressiveFrame, 8, 0x22), bytes.Repeat([]byte{0xFF, startOfScan}, maxScans)...))},
	} {
		if _, err := fitOne(t, c.in); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestWhatCamerasAndScreensMakeIsWithinTheLimits(t *testing.T) {
	for name, in := range map[string]queue.Image{
		"64 megapixels":               attached(framed(t, baselineFrame, 8000, 0x11)),
		"49 progressive megapixels":   attached(framed(t, progressiveFrame, 7000, 0x22)),
		"a screenshot of a long page": claiming(t, 2000, 32_000, 8, 0),
	} {
		if _, err := inspect(in); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheEstimateOfMemoryHolds(t *testing.T) {
	deep := image.NewRGBA64(image.Rect(0, 0, 4100, 300))
	for _, data := range [][]byte{drawing(t, deep), drawing(t, quarters(4100, 300)), photo(t, quarters(4100, 300), exif(binary.BigEndian, 6))} {
		f, err := inspect(attached(data))
		if err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err = new(Fitted).fit(t.Context(), f)
		runtime.ReadMemStats(&after)
		if used := int64(after.TotalAlloc - before.TotalAlloc); err != nil || used > f.memory() {
			t.Errorf("%s took %d bytes of an estimated %d: %v", f.kind, used, f.memory(), err)
		}
	}
}

func TestImagesKeepTheirOrderAndAreDecodedOnce(t *testing.T) {
	wide := drawing(t, quarters(4000, 4))
	in := []queue.Image{attached(wide), attached(wide[:99]), attached(drawing(t, quarters(6, 6)))}
	out, err := Fit(t.Context(), in...)
	if err != nil || out[0].Data == in[0].Data || out[1].Image != in[1] || out[1].Damage == nil || out[2].Data != in[2].Data {
		t.Fatalf("got %.99v, %v", out, err)
	}
	if !recent.has(out[0].Image) || recent.has(in[0]) || recent.has(in[1]) {
		t.Error("what is remembered is not what was fitted")
	}
	_, err = Fit(t.Context(), in[0], queue.Image{Data: "*"})
	if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Index != 1 {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ctx, in[0]); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzHeaders(f *testing.F) {
	f.Add(photo(f, quarters(2, 2), exif(binary.BigEndian, 6)))
	f.Add(webp(exif(binary.LittleEndian, 3)))
	f.Add(drawing(f, quarters(2, 2)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if header, err := inspect(attached(data)); err == nil && header.memory() < int64(header.Width*header.Height) {
			t.Errorf("%d×%d pixels are to fit in %d bytes", header.Width, header.Height, header.memory())
		}
		for _, kind := range []string{"image/jpeg", "image/png", "image/webp"} {
			if got := orientationOf(data, kind); got != upright && !bytes.Contains(bytes.ToLower(data), []byte("exif")) {
				t.Errorf("%s without Exif is turned: %+v", kind, got)
			}
		}
	})
}

func BenchmarkFitPhoto(b *testing.B) {
	in := attached(photo(b, quarters(4832, 2756), exif(binary.BigEndian, 6)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := fitOne(b, in); err != nil {
			b.Fatal(err)
		}
	}
}
