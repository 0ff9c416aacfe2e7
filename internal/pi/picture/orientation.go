package picture

import (
	"bytes"
	"image"

	"github.com/bep/imagemeta"
)

// orientation says how stored pixels become the picture that was taken. Cameras
// note it in Exif instead of turning the pixels, and models do not read Exif.
type orientation struct{ transpose, mirror, flip bool }

var upright orientation

// orientations is indexed by the value of Exif's tag.
var orientations = [...]orientation{
	2: {mirror: true},
	3: {mirror: true, flip: true},
	4: {flip: true},
	5: {transpose: true},
	6: {transpose: true, mirror: true},
	7: {transpose: true, mirror: true, flip: true},
	8: {transpose: true, flip: true},
}

func (o orientation) apply(src *image.RGBA) *image.RGBA {
	if o == upright {
		return src
	}
	size := src.Rect.Size()
	if o.transpose {
		size.X, size.Y = size.Y, size.X
	}
	dst := image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			from := image.Pt(x, y)
			if o.mirror {
				from.X = size.X - 1 - x
			}
			if o.flip {
				from.Y = size.Y - 1 - y
			}
			if o.transpose {
				from.X, from.Y = from.Y, from.X
			}
			dst.SetRGBA(x, y, src.RGBAAt(from.X, from.Y))
		}
	}
	return dst
}

var exifFormats = map[string]imagemeta.ImageFormat{"image/jpeg": imagemeta.JPEG, "image/png": imagemeta.PNG, "image/webp": imagemeta.WebP}

// orientationOf takes missing or damaged Exif for upright, as viewers do.
func orientationOf(data []byte, kind string) (found orientation) {
	format, ok := exifFormats[kind]
	if !ok {
		return upright
	}
	// Some writers keep JPEG's label before the Exif of a WebP, where the library expects none.
	if _, tiff, labelled := bytes.Cut(data, []byte("Exif\x00\x00")); labelled && format == imagemeta.WebP {
		data, format = tiff, imagemeta.TIFF
	}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(data), ImageFormat: format, Sources: imagemeta.EXIF,
		// The other directories describe the thumbnail and the camera.
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if value, ok := tag.Value.(uint16); ok && int(value) < len(orientations) {
				found = orientations[value]
			}
			return imagemeta.ErrStopWalking
		},
	})
	return found
}
