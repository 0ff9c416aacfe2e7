package store

import (
	"context"
	"fmt"
	"slices"
)

// pieceBytes keeps the rows of a large transcript quick to send one by one.
const pieceBytes = 1 << 20

// Chunk is a stretch of one of pi's files, which are only ever appended to.
type Chunk struct {
	// File is a base name.
	File   string
	Offset int64
	Data   []byte
}

// mirror accepts a chunk that repeats stored bytes, but not one that leaves a gap.
func (w *script) mirror(c Chunk) {
	file, start := []byte(c.File), c.Offset
	if start > 0 && len(c.Data) > 0 {
		w.require(fmt.Errorf("the database's copy of %s ends before byte %d", c.File, start),
			`SELECT 1 FROM transcripts WHERE file = $1 AND stop >= $2 LIMIT 1`, file, start)
	}
	for piece := range slices.Chunk(c.Data, pieceBytes) {
		stop := start + int64(len(piece))
		w.exec(`INSERT INTO transcripts (file, stop, start, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, file, stop, start, piece)
		start = stop
	}
}

// Mirrored returns what the database holds of a file from the offset on, which
// may be nothing.
func (s *Store) Mirrored(ctx context.Context, file string, offset int64) (data []byte, err error) {
	err = s.db.query(ctx, `SELECT start, data FROM transcripts WHERE file = $1 AND stop > $2 ORDER BY start`,
		[]any{[]byte(file), offset}, func(r row) error {
			var start int64
			var piece []byte
			if err := r.Scan(&start, &piece); err != nil {
				return err
			}
			repeated := offset + int64(len(data)) - start
			if repeated < 0 {
				return fmt.Errorf("the database's copy of %s has a gap before byte %d", file, start)
			}
			data = append(data, piece[min(repeated, int64(len(piece))):]...)
			return nil
		})
	return data, err
}
