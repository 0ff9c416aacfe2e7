package transcript

import (
	"encoding/binary"
	"math/bits"

	"github.com/tidwall/gjson"
)

// isJSON is gjson.ValidBytes, which reads a byte at a time, with the plain text
// of strings taken out first, eight bytes at a time. Entries are mostly that.
func isJSON(data []byte) bool {
	rest := make([]byte, 0, 1024)
	for i := 0; i < len(data); i++ {
		rest = append(rest, data[i])
		if data[i] != '"' {
			continue
		}
		for i = skipPlain(data, i+1); i+1 < len(data) && data[i] == '\\'; i = skipPlain(data, i) {
			size := 2
			if data[i+1] == 'u' {
				size = min(6, len(data)-i)
			}
			if escaped := data[i+1]; escaped != 'n' && escaped != 't' && escaped != '"' {
				rest = append(rest, data[i:i+size]...)
			}
			i += size
		}
		if i == len(data) || data[i] != '"' {
			return false
		}
		rest = append(rest, '"')
	}
	return gjson.ValidBytes(rest)
}

// skipPlain returns the index of the next quote, backslash or control character, or the end.
func skipPlain(data []byte, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		// A subtraction borrows at the first byte that is below what is subtracted.
		word := binary.LittleEndian.Uint64(data[i:])
		if found := ((word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) &^ word & tops; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] >= ' ' && data[i] != '"' && data[i] != '\\' {
		i++
	}
	return i
}
