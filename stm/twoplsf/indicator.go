package twoplsf

import (
	"math/bits"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// A cell gets a lock number at its first use, and an indicator has a bit for each number. Numbers are
// given out in order, so a Memory with few cells needs only small indicators. After lockNumbers cells
// the numbers repeat. Cells that share a number conflict needlessly.
const (
	lockNumbers = 1 << 22
	// numbersAtOnce is how many numbers a thread takes from the shared counter at a time.
	numbersAtOnce = 64
)

// number gives a new cell its lock number, and returns its Word.
func (x *transaction) number(c *stm.Cell) uint64 {
	t := x.thread
	if x.nextNumber%numbersAtOnce == 0 {
		x.nextNumber = x.numbered.Add(t, numbersAtOnce) - numbersAtOnce
	}
	c.Word.CompareAndSwap(t, 0, (x.nextNumber%x.locks+1)<<numberShift) // fails if another thread has numbered c first
	x.nextNumber++
	return c.Word.Load(t)
}

// An indicator shows the read locks of one thread. Only that thread writes it.
type indicator struct {
	words []stm.Word
	used  parts.Log[uint32] // the positions of the words that may not be 0
	_     [64]byte
	// shared publishes the slice words to the other threads.
	shared stm.Pointer[[]stm.Word]
}

// arrive sets a lock's bit, and reports whether it was clear.
func (in *indicator) arrive(t *stm.Thread, number uint64) bool {
	position, bit := number/64, uint64(1)<<(number%64)
	if position >= uint64(len(in.words)) {
		in.grow(t, position)
	}
	word := &in.words[position]
	before := word.Load(t)
	if before&bit != 0 {
		return false
	}
	if before == 0 {
		in.used.Append(uint32(position))
	}
	word.Store(t, before|bit)
	return true
}

func (in *indicator) grow(t *stm.Thread, position uint64) {
	const cacheLine = 8
	larger := make([]stm.Word, min(max(1<<bits.Len64(position), cacheLine), lockNumbers/64+1))
	for _, i := range in.used.Entries {
		larger[i].StoreRelease(t, in.words[i].Load(t))
	}
	in.words = larger
	in.shared.Store(t, &larger) // before any bit is set that the old slice lacks
}

func (in *indicator) departAll(t *stm.Thread) {
	for _, i := range in.used.Entries {
		in.words[i].StoreRelease(t, 0)
	}
	in.used.Reset()
}

// shows runs on another thread t, and reports whether a lock's bit is set.
func (in *indicator) shows(t *stm.Thread, number uint64) bool {
	words := in.shared.Load(t)
	return words != nil && number/64 < uint64(len(*words)) && (*words)[number/64].Load(t)>>(number%64)&1 != 0
}
