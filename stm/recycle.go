package stm

import (
	"math"
	"slices"
	"weak"
)

// Recycling, for the values that ask for it, is epoch-based reclamation. It lies
// outside the engines, so it serves them all alike.
//
// A transaction announces the Memory's epoch in Thread.since before it reads
// anything. An attempt that has ended advances the epoch, and shelves under the
// new number the versions that it made dead: those it replaced if it committed,
// and its own if not. Once every running transaction has announced that number or
// a later one, all began after the versions died, and none can see them.
//
// Only the buffers are reused. The Version itself is new each time, so engines
// can still compare versions.

// shelfSlack is how many more versions a shelf holds than one attempt has ever
// needed. It bounds what piles up while a long transaction holds the epoch back.
const shelfSlack = 4

// A bin is one thread's dead versions.
type bin struct {
	// stock is weak, so that the collector empties the bin of a thread at rest.
	stock weak.Pointer[[]*shelf]

	// These belong to the current attempt.
	shelves   *[]*shelf
	made      succession // the latest copy, until it is confirmed
	confirmed []succession
}

// A succession is a private version and the one that it is to replace.
type succession struct {
	shelf    *shelf
	old, own Version
}

// A shelf holds the dead versions of one type.
type shelf struct {
	kind    kind
	free    []Version // newest last, as the most likely to be in the cache
	waiting []retiree // oldest first
	taken   int       // by the current attempt
	room    int
}

type retiree struct {
	version Version
	epoch   uint64
}

func (b *bin) shelfFor(t *Thread, k kind) *shelf {
	if b.shelves == nil {
		b.open(t)
	}
	for _, s := range *b.shelves {
		if s.kind == k {
			return s
		}
	}
	s := &shelf{kind: k}
	*b.shelves = append(*b.shelves, s)
	return s
}

// open frees whatever has waited long enough.
func (b *bin) open(t *Thread) {
	if b.shelves = b.stock.Value(); b.shelves == nil {
		b.shelves = new([]*shelf)
		b.stock = weak.Make(b.shelves)
		return
	}
	oldest := uint64(math.MaxUint64)
	for _, peer := range t.memory.threads.list() {
		if since := peer.since.Load(); since != idle {
			oldest = min(oldest, since)
		}
	}
	for _, s := range *b.shelves {
		n := 0
		for ; n < len(s.waiting) && s.waiting[n].epoch <= oldest; n++ {
			s.free = append(s.free, s.waiting[n].version)
		}
		s.waiting, s.taken = slices.Delete(s.waiting, 0, n), 0
	}
}

func (s *shelf) take() (spare Version, ok bool) {
	s.taken++
	s.room = max(s.room, s.taken+shelfSlack)
	last := len(s.free) - 1
	if last < 0 {
		return Version{}, false
	}
	spare, s.free[last], s.free = s.free[last], Version{}, s.free[:last]
	return spare, true
}

// confirm notes what a Write returned. An engine may make copies that it drops.
func (b *bin) confirm(own Version) {
	if b.made.own == own {
		b.confirmed = append(b.confirmed, b.made)
		b.made = succession{}
	}
}

// close shelves the versions that an attempt has made dead.
func (b *bin) close(m *Memory, committed bool) {
	epoch := m.threads.epoch.Add(1)
	for _, c := range b.confirmed {
		dead := c.own
		if committed {
			dead = c.old
		}
		if s := c.shelf; len(s.free)+len(s.waiting) < s.room {
			s.waiting = append(s.waiting, retiree{dead, epoch})
		}
	}
	clear(b.confirmed)
	b.shelves, b.made, b.confirmed = nil, succession{}, b.confirmed[:0]
	if cap(b.confirmed) > 1<<12 {
		b.confirmed = nil
	}
}
