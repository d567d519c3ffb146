package oo7

import "github.com/stmbench7-go/stmbench7/stm"

// pool hands out the ids 1..maximum of one kind of object, first in, first out. It is a ring cut
// into chunks with a Var each, so taking or returning an id costs the same at every size.
type pool[K noun] struct {
	maximum int
	floor   int // the steady rules keep at least this many ids in use
	ends    stm.Var[poolEnds[K]]
	chunks  []stm.Var[poolChunk[K]]
}

const chunkIDs = 64

type poolChunk[K noun] struct {
	editCount
	ids [chunkIDs]int32
}

type poolEnds[K noun] struct {
	editCount
	head int // ring position of the next id to go out
	free int // ids in the ring
}

// headroomFor is how far the count of a kind may move from its initial value.
func headroomFor(initial int) int { return initial*105/100 - initial }

// init fills the pool with 1..initial+spare.
func (p *pool[K]) init(e *editor, initial, spare int) {
	p.maximum, p.floor = initial+spare, initial-spare
	edit(e, &p.ends).free = p.maximum
	p.chunks = make([]stm.Var[poolChunk[K]], (p.maximum+chunkIDs-1)/chunkIDs)
	for c := range p.chunks {
		chunk := edit(e, &p.chunks[c])
		for i := range chunk.ids {
			chunk.ids[i] = int32(c*chunkIDs + i + 1)
		}
	}
}

// wrap brings a position that is less than one lap ahead back into the ring.
func (p *pool[K]) wrap(position int) int {
	if position >= p.maximum {
		position -= p.maximum
	}
	return position
}

// take returns the id that has waited longest. An empty pool is not written.
func (p *pool[K]) take(e *editor) (id int32, ok bool) {
	if p.ends.View(e.tx).free == 0 {
		return 0, false
	}
	ends := edit(e, &p.ends)
	id = p.chunks[ends.head/chunkIDs].View(e.tx).ids[ends.head%chunkIDs]
	ends.head = p.wrap(ends.head + 1)
	ends.free--
	return id, true
}

func (p *pool[K]) give(e *editor, id int32) {
	ends := edit(e, &p.ends)
	tail := p.wrap(ends.head + ends.free)
	ends.free++
	edit(e, &p.chunks[tail/chunkIDs]).ids[tail%chunkIDs] = id
}

// canSpare reports whether n more ids can come back without taking those in use below the floor.
func (p *pool[K]) canSpare(tx *stm.Tx, n int) bool {
	return p.maximum-p.ends.View(tx).free-n >= p.floor
}

// randomID draws an id, which may name nothing.
func (p *pool[K]) randomID(rng *generator) int32 { return int32(1 + rng.below(p.maximum)) }
