package stm

import (
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/internal/release"
)

// A Word is an atomic uint64 for an engine's clocks, locks and flags. Every
// access names the thread that makes it and is a scheduling point, so an engine
// that shares memory only through Word, [Pointer] and [Cell] can be explored at
// the grain of single atomic operations.
type Word struct {
	_ [0]atomic.Uint64 // aligns v on 32-bit machines, and has vet forbid copies
	v uint64
}

// Load returns the word.
func (w *Word) Load(t *Thread) uint64 {
	if points && t.stepped {
		t.beforeLoad(w)
	}
	return atomic.LoadUint64(&w.v)
}

// load is Word.Load for an access, whose path knows whether it is stepped.
func (tx *Tx) load(stepped bool, w *Word) uint64 {
	if stepped {
		tx.thread.beforeLoad(w)
	}
	return atomic.LoadUint64(&w.v)
}

// add is Word.Add for an access, as load is Word.Load.
func (tx *Tx) add(stepped bool, w *Word, delta uint64) {
	if stepped {
		tx.thread.beforeStore(w)
	}
	atomic.AddUint64(&w.v, delta)
}

// storeAlone is Word.Store for an access of an attempt that runs alone. A plain store is enough,
// because the synchronisation that ended the other attempts, and that lets the next ones begin, orders
// the store.
func (tx *Tx) storeAlone(stepped bool, w *Word, v uint64) {
	if stepped {
		tx.thread.beforeRelease(w)
	}
	w.v = v
}

// peek, set and claim are Load, Store and a CompareAndSwap from 0, without a scheduling point.
func (w *Word) peek() uint64        { return atomic.LoadUint64(&w.v) }
func (w *Word) set(v uint64)        { atomic.StoreUint64(&w.v, v) }
func (w *Word) claim(v uint64) bool { return atomic.CompareAndSwapUint64(&w.v, 0, v) }

// Store sets the word.
func (w *Word) Store(t *Thread, v uint64) {
	t.beforeStore(w)
	atomic.StoreUint64(&w.v, v)
}

// StoreRelease is a cheaper Store, for freeing a lock or withdrawing an announcement. It is the
// release store with which C's STMs unlock. On amd64 it is an ordinary store, where Go's atomic store
// is an exchange. On other processors, and under the race detector, it is an atomic store.
//
// A thread that sees the store also sees all that t did before it. But t's later loads may overtake
// the store. So never use StoreRelease to show something to rivals before looking for them, as a
// visible reader does when it registers. The explorer cannot find that mistake, since it keeps each
// thread's steps in order.
func (w *Word) StoreRelease(t *Thread, v uint64) {
	t.beforeRelease(w)
	release.StoreUint64(&w.v, v)
}

// Add adds delta, which may wrap around to subtract, and returns the sum.
func (w *Word) Add(t *Thread, delta uint64) uint64 {
	t.beforeStore(w)
	return atomic.AddUint64(&w.v, delta)
}

// CompareAndSwap sets the word to next if it is old, and reports whether it was.
func (w *Word) CompareAndSwap(t *Thread, old, next uint64) bool {
	t.beforeStore(w)
	return atomic.CompareAndSwapUint64(&w.v, old, next)
}
