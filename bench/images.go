package main

import (
	"bytes"
	"compress/zlib"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	endian "encoding/binary"
	"hash/crc32"
	"image"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"slices"
	"sync"

	"github.com/pier/pier/queue"
)

const largeWidth, largeHeight = 4832, 2756

// Go writes no WebP. This one is photo(0), after cwebp -q 20.
//
//go:embed photo.webp
var largeWebP []byte

var (
	smallPNG  = sync.OnceValue(func() []byte { return asPNG(screenshot(1280, 800)) })
	largePNG  = sync.OnceValue(func() []byte { return asPNG(screenshot(largeWidth, largeHeight)) })
	largeJPEG = sync.OnceValue(func() []byte { return photo(0) })
	largeGIF  = sync.OnceValue(func() []byte {
		var file bytes.Buffer
		check(gif.Encode(&file, screenshot(largeWidth, largeHeight), nil))
		return file.Bytes()
	})
	tenPhotos = sync.OnceValue(func() [][]byte {
		files := make([][]byte, 10)
		together(len(files), func(i int) { files[i] = photo(i + 1) })
		return files
	})
)

// photo returns a JPEG of gradients with grain.
func photo(number int) []byte {
	img := image.NewRGBA(image.Rect(0, 0, largeWidth, largeHeight))
	for y := range largeHeight {
		for x := range img.Stride {
			img.Pix[y*img.Stride+x] = byte(x/128 + y/32 + x*y%13 + x%4*20 + number)
		}
	}
	var file bytes.Buffer
	check(jpeg.Encode(&file, img, &jpeg.Options{Quality: 90}))
	return file.Bytes()
}

// screenshot has lines of marks, like text, on white.
func screenshot(width, height int) *image.Paletted {
	const white, cell = 215, 16
	img := image.NewPaletted(image.Rect(0, 0, width, height), palette.WebSafe)
	for i := range img.Pix {
		x, y := i%width, i/width
		letter := (x/cell*31 + y/cell*17) * 2654435761
		if img.Pix[i] = white; y/cell%2 == 0 && letter>>(x%cell/4+y%cell/4*4+8)&3 == 0 {
			img.Pix[i] = byte(y / cell % 7 * 20)
		}
	}
	return img
}

// asPNG writes true colour, as screens do.
func asPNG(img image.Image) []byte {
	screen := image.NewRGBA(img.Bounds())
	draw.Draw(screen, screen.Rect, img, image.Point{}, draw.Src)
	var file bytes.Buffer
	check((&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, screen))
	return file.Bytes()
}

// blankPNG returns a transparent square, which deflates to a thousandth of its
// size. It is written a row at a time, as it may not fit in memory.
func blankPNG(side uint32, depth byte) []byte {
	chunk := func(kind string, data []byte) []byte {
		body := append([]byte(kind), data...)
		return endian.BigEndian.AppendUint32(append(endian.BigEndian.AppendUint32(nil, uint32(len(data))), body...), crc32.ChecksumIEEE(body))
	}
	var pixels bytes.Buffer
	w, row := must(zlib.NewWriterLevel(&pixels, zlib.BestSpeed)), make([]byte, 1+side*4*uint32(depth)/8)
	for range side {
		must(w.Write(row))
	}
	check(w.Close())
	const withAlpha = 6
	header := append(endian.BigEndian.AppendUint32(endian.BigEndian.AppendUint32(nil, side), side), depth, withAlpha, 0, 0, 0)
	return slices.Concat([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", header), chunk("IDAT", pixels.Bytes()), chunk("IEND", nil))
}

// unique makes a file one that pier has not seen. Decoders ignore what follows an image.
func unique(file []byte) []byte { return slices.Concat(file, []byte(rand.Text())) }

func inline(files ...[]byte) (images []queue.Image) {
	for _, file := range files {
		images = append(images, queue.Image{Type: "image", MimeType: http.DetectContentType(file), Data: base64.StdEncoding.EncodeToString(file)})
	}
	return images
}
