package queue

import "encoding/base64"

// size is what rows hold, in bytes, or the difference between two such amounts.
type size struct{ text, images int }

func sizeOf(text string, images []Image) size {
	s := size{text: len(text)}
	for _, image := range images {
		s.images += base64.StdEncoding.DecodedLen(len(image.Data))
	}
	return s
}

func (s size) plus(other size) size  { return size{s.text + other.text, s.images + other.images} }
func (s size) minus(other size) size { return size{s.text - other.text, s.images - other.images} }

// checkRoom refuses growth past a queue's limits. A queue that was stored with
// more may still shrink.
func (s size) checkRoom(growth size) error {
	switch grown := s.plus(growth); {
	case growth.text > 0 && grown.text > MaxQueueText:
		return refuse(TooLarge, "a queue holds at most %d MiB of text; let some rows run, or remove some", MaxQueueText>>20)
	case growth.images > 0 && grown.images > MaxQueueImages:
		return refuse(TooLarge, "a queue holds at most %d MiB of images; let some rows run, or remove some", MaxQueueImages>>20)
	}
	return nil
}
