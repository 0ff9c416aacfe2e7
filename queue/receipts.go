package queue

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"hash/maphash"
	"slices"
)

// result is how a request ended, and the content of a Receipt.
type result struct {
	// Fingerprint tells a repeat of the request from another use of its id.
	Fingerprint string   `json:"fingerprint"`
	Code        Code     `json:"code,omitempty"`
	Error       string   `json:"error,omitempty"`
	RowIDs      []string `json:"rowIds,omitempty"`
	Retrieved   []Row    `json:"retrieved,omitempty"`
}

func fingerprint(content ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(content) // plain data, and a hash takes every write
	return base64.RawStdEncoding.EncodeToString(hash.Sum(nil)[:16])
}

// record is a result in memory. Its result never changes.
type record struct {
	requestID string
	result
	// snapshot is the one in the original reply, while the record is recent.
	snapshot *Snapshot
	weight   int
	// readOnly records are never stored: repeating their request harms nothing.
	readOnly, saved, recent bool
}

// A book keeps up to mostRecent original replies, and fewer, down to
// leastRecent, if their rows weigh more than recentBudget bytes.
const (
	mostRecent   = 256
	leastRecent  = 8
	recentBudget = 16 << 20
)

// receiptBook knows which requests have been served.
type receiptBook struct {
	records map[string]*record
	recent  []*record // oldest first
	weight  int       // of recent
	unsaved []*record
	// stored holds hashes of the ids that only the store knows, so that a new
	// request costs no look-up. It is nil if the store cannot be asked.
	stored map[uint64]struct{}
	seed   maphash.Seed
}

func newReceiptBook(cfg Config) receiptBook {
	b := receiptBook{records: map[string]*record{}, seed: maphash.MakeSeed()}
	if cfg.Ports.Recall == nil {
		return b
	}
	b.stored = map[uint64]struct{}{}
	if cfg.Saved != nil {
		for _, id := range cfg.Saved.RequestIDs {
			b.stored[maphash.String(b.seed, id)] = struct{}{}
		}
	}
	return b
}

func (b *receiptBook) mayBeStored(requestID string) bool {
	_, ok := b.stored[maphash.String(b.seed, requestID)]
	return ok
}

func (b *receiptBook) add(r *record) {
	r.recent, r.weight = true, weigh(r.Retrieved)
	if r.snapshot != nil {
		r.weight += weigh(r.snapshot.Rows)
	}
	b.records[r.requestID], b.recent, b.weight = r, append(b.recent, r), b.weight+r.weight
	if !r.readOnly {
		b.unsaved = append(b.unsaved, r)
	}
	for len(b.recent) > mostRecent || len(b.recent) > leastRecent && b.weight > recentBudget {
		old := b.recent[0]
		b.recent[0], b.recent, b.weight = nil, b.recent[1:], b.weight-old.weight
		old.recent, old.snapshot = false, nil
		b.release(old)
	}
}

// release drops a record from memory if nothing is lost by that.
func (b *receiptBook) release(r *record) {
	switch {
	case r.recent:
	case r.readOnly:
		delete(b.records, r.requestID)
	case r.saved && b.stored != nil:
		delete(b.records, r.requestID)
		b.stored[maphash.String(b.seed, r.requestID)] = struct{}{}
	}
}

func weigh(rows []Row) (bytes int) {
	const bareRow = 100
	for _, row := range rows {
		bytes += bareRow + len(row.Text)
		for _, image := range row.Images {
			bytes += len(image.Data)
		}
	}
	return bytes
}

func (b *receiptBook) takeUnsaved() (records []*record) {
	records, b.unsaved = b.unsaved, nil
	return records
}

// returnUnsaved takes back the records of a failed write. Their replies were
// errors, so a repeat gets the snapshot of its own time.
func (b *receiptBook) returnUnsaved(records []*record) {
	for _, r := range records {
		r.snapshot = nil
	}
	b.unsaved = slices.Concat(records, b.unsaved)
}

func (b *receiptBook) markSaved(records []*record) {
	for _, r := range records {
		r.saved = true
		b.release(r)
	}
}

func encodeReceipts(records []*record) (receipts []Receipt) {
	for _, r := range records {
		outcome, _ := json.Marshal(r.result) // plain data
		receipts = append(receipts, Receipt{RequestID: r.requestID, Outcome: outcome})
	}
	return receipts
}
