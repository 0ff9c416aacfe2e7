package sandbox

import (
	"encoding/binary"
	"slices"
	"testing"
)

func FuzzListener(f *testing.F) {
	f.Add("\x00abstract", []byte{0, 0, 0, 0})
	f.Add("/run/a", []byte{5, 0, 1, 0, 9})
	f.Fuzz(func(t *testing.T, name string, damaged []byte) {
		header := []byte{1, 5, 10, 0, 15: 0}
		parseListener(damaged)
		parseListener(slices.Concat(header, damaged))

		name = name[:min(len(name), 108)]
		sizeAndKind := append(binary.NativeEndian.AppendUint16(nil, uint16(4+len(name))), 0, 0)
		file := must(binary.Append(nil, binary.NativeEndian, struct {
			Size, Kind    uint16
			Inode, Device uint32
		}{12, 1, 3, 4}))
		got := parseListener(slices.Concat(header, sizeAndKind, []byte(name), make([]byte, -len(name)&3), file))
		if want := (listener{kind: 5, state: 10, name: name, file: fileID{3, 4}}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
