package swiss

import (
	"iter"
	"slices"
	"weak"

	"github.com/stmbench7-go/stmbench7/stm"
)

const (
	chunkSize  = 32
	keptChunks = 512
)

type chunk [chunkSize]stm.Claim

// claims is a write set whose entries never move. Like the other logs, it leaves
// what a huge transaction grew to the collector.
type claims struct {
	chunks []*chunk
	len    int
	spare  weak.Pointer[[]*chunk]
}

// next returns the entry that the write set will gain when len is advanced.
func (cs *claims) next(owner *stm.Thread) *stm.Claim {
	if cs.len == len(cs.chunks)*chunkSize {
		cs.grow(owner)
	}
	return &cs.chunks[uint(cs.len)/chunkSize][uint(cs.len)%chunkSize]
}

func (cs *claims) grow(owner *stm.Thread) {
	if len(cs.chunks) == keptChunks {
		if spare := cs.spare.Value(); spare != nil {
			cs.chunks = *spare
			return
		}
	}
	fresh := new(chunk)
	for i := range fresh {
		fresh[i].Owner = owner
	}
	cs.chunks = append(cs.chunks, fresh)
}

func (cs *claims) all() iter.Seq[*stm.Claim] {
	return func(yield func(*stm.Claim) bool) {
		for i := range uint(cs.len) {
			if !yield(&cs.chunks[i/chunkSize][i%chunkSize]) {
				return
			}
		}
	}
}

// release frees every write lock and empties the set.
func (cs *claims) release(t *stm.Thread) {
	for claim := range cs.all() {
		stm.Meta[stm.Claim](claim.Cell).Store(t, nil)
		claim.Cell, claim.Own = nil, stm.Version{}
	}
	cs.len = 0
	if len(cs.chunks) > keptChunks {
		cs.spare = weak.Make(new(cs.chunks))
		cs.chunks = slices.Clone(cs.chunks[:keptChunks])
	}
}
