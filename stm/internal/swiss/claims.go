package swiss

import (
	"iter"
	"slices"
	"weak"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A Claim is a write lock and its write-set entry in one: the cell's Meta points
// to it. Rivals read only owner, which never changes; the rest is the owner's.
type Claim struct {
	owner *stm.Thread
	Cell  *stm.Cell
	own   stm.Version
	// Replaces is the stamp of the version that own is to replace.
	Replaces uint64
}

const (
	chunkSize  = 32
	keptChunks = 512
)

type chunk [chunkSize]Claim

// claims is a write set whose entries never move. Like the other logs, it leaves
// what a huge transaction grew to the collector.
type claims struct {
	chunks []*chunk
	len    int
	spare  weak.Pointer[[]*chunk]
}

// next returns the entry that the write set will gain when len is advanced.
func (cs *claims) next(owner *stm.Thread) *Claim {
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
		fresh[i].owner = owner
	}
	cs.chunks = append(cs.chunks, fresh)
}

func (cs *claims) all() iter.Seq[*Claim] {
	return func(yield func(*Claim) bool) {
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
		stm.Meta[Claim](claim.Cell).Store(t, nil)
		claim.Cell, claim.own = nil, stm.Version{}
	}
	cs.len = 0
	if len(cs.chunks) > keptChunks {
		cs.spare = weak.Make(new(cs.chunks))
		cs.chunks = slices.Clone(cs.chunks[:keptChunks])
	}
}
