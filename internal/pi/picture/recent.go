package picture

import (
	"hash/maphash"
	"sync"

	"github.com/pier/pier/queue"
)

// recent knows the images that Fit has returned. A row's are fitted when it is
// accepted and again when it is delivered, and need be decoded only once.
var recent = imageSet{seed: maphash.MakeSeed(), hashes: map[uint64]bool{}}

// imageSet forgets everything when it is full.
type imageSet struct {
	seed   maphash.Seed
	mu     sync.Mutex
	hashes map[uint64]bool
}

func (s *imageSet) has(image queue.Image) bool {
	hash := maphash.Comparable(s.seed, image)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hashes[hash]
}

func (s *imageSet) add(image queue.Image) {
	const most = 4096
	hash := maphash.Comparable(s.seed, image)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.hashes) >= most {
		clear(s.hashes)
	}
	s.hashes[hash] = true
}
