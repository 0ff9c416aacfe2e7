package pi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// maxLine is far above any record that a model's context could hold.
const maxLine = 256 << 20

// readLines passes each non-empty line to take, which may keep it. Only LF ends
// a line: U+2028 is legal inside a JSON string. A last line without its LF was
// cut short, and is dropped. No buffer outlives a long line.
func readLines(r io.Reader, limit int, take func(line []byte)) error {
	buffered := bufio.NewReaderSize(r, 64<<10)
	var parts [][]byte
	for size := 0; ; {
		part, err := buffered.ReadSlice('\n')
		if size += len(part); size > limit {
			return fmt.Errorf("pi wrote a line of more than %d bytes", limit)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			parts = append(parts, bytes.Clone(part))
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if line := bytes.TrimRight(bytes.Join(append(parts, part), nil), "\r\n"); len(line) > 0 {
			take(line)
		}
		parts, size = nil, 0
	}
}
