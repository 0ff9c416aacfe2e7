package picture

import (
	"bytes"
	"encoding/binary"
	"image"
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

const exifPrefix = "Exif\x00\x00"

// orientationOf takes missing or damaged Exif for upright, as viewers do.
func orientationOf(data []byte, kind string) orientation {
	const tag, entrySize = 0x0112, 12
	tiff := bytes.TrimPrefix(exifOf(data, kind), []byte(exifPrefix))
	if len(tiff) < 8 {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := skip(tiff, int64(order.Uint32(tiff[4:])))
	if len(directory) < 2 {
		return upright
	}
	entries := directory[2:]
	for n := order.Uint16(directory); n > 0 && len(entries) >= entrySize; n, entries = n-1, entries[entrySize:] {
		if value := int(order.Uint16(entries[8:])); order.Uint16(entries) == tag && value < len(orientations) {
			return orientations[value]
		}
	}
	return upright
}

// exifOf walks a file's segments, and returns the rest of it from Exif's on.
func exifOf(data []byte, kind string) []byte {
	switch kind {
	case "image/jpeg":
		for marker, content := range jpegSegments(data) {
			if marker == app1 && bytes.HasPrefix(content, []byte(exifPrefix)) {
				return content
			}
		}
	case "image/png":
		for data = skip(data, 8); len(data) > 8; data = skip(data, 12+int64(binary.BigEndian.Uint32(data))) {
			if string(data[4:8]) == "eXIf" {
				return data[8:]
			}
		}
	case "image/webp":
		for data = skip(data, 12); len(data) > 8; data = skip(data, 8+(int64(binary.LittleEndian.Uint32(data[4:]))+1)&^1) {
			if string(data[:4]) == "EXIF" {
				return data[8:]
			}
		}
	}
	return nil
}

func skip(data []byte, n int64) []byte { return data[min(n, int64(len(data))):] }
