package picture

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"runtime"
	"sync"

	"golang.org/x/image/draw"
)

const jpegQuality = 85

// shrink halves an image until one last step is left. Each step then sees every
// pixel, as a wide filter would, in a fraction of its memory.
func shrink(src image.Image, side int) *image.RGBA {
	for {
		size := src.Bounds().Size()
		longest := max(size.X, size.Y)
		next := min(longest, max(side, longest/2))
		dst := scale(src, max(1, (size.X*next+longest/2)/longest), max(1, (size.Y*next+longest/2)/longest))
		if next <= side {
			return dst
		}
		src = dst
	}
}

// scale gives each core a band of the result to draw.
func scale(src image.Image, width, height int) *image.RGBA {
	dst := image.NewRGBA(image.Rect(0, 0, width, height))
	bands := runtime.GOMAXPROCS(0)
	var drawing sync.WaitGroup
	for i := range bands {
		band := dst.SubImage(image.Rect(0, i*height/bands, width, (i+1)*height/bands)).(*image.RGBA)
		drawing.Go(func() { draw.ApproxBiLinear.Scale(band, dst.Rect, src, src.Bounds(), draw.Src, nil) })
	}
	drawing.Wait()
	return dst
}

// encode keeps screenshots and drawings lossless while they fit.
func encode(img *image.RGBA, photo bool) (data []byte, kind string, err error) {
	var out bytes.Buffer
	if !photo {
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
