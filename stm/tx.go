package stm

import "math"

// A Tx is one attempt at a transaction. It is valid only inside the body that received it, and only on
// that body's goroutine.
//
// Later transactions reuse a Tx, so a use after its body has returned panics only while the Tx is
// idle. [WithChecks] never reuses a Tx, and so catches every such use.
type Tx struct {
	attemptState
	bypass readBypass
	engine Transaction
	thread *Thread
}

// An attemptState is the part of a Tx that each attempt starts afresh. It holds no pointer, so
// resetting it is one plain copy.
type attemptState struct {
	keys
	// untilPoll counts down the accesses until the next look at the context.
	untilPoll int32
	readMode  readMode
	// running is set until the attempt has ended. doomed is set once the attempt cannot commit, and
	// Thread.lost or Thread.failure then says why.
	running, doomed, wrote bool
	below                  uint64 // of Thread.Bypass, or 0
	mark                   uint64 // of Thread.BypassAlone, or 0
	// opens counts the opened objects that a contention.Tally has yet to hear of, and reported counts
	// those that it has heard of. Once opens reaches mostOpens, a logged read goes to the engine,
	// whose OpenedForRead reports the count.
	opens, mostOpens, reported int
}

// An access compares its cell's owner with one of four keys. A key is the Memory's id while its fast
// path is open, and noMemory otherwise. So a single comparison rules out all these rare cases:
//
//   - The cell is new, is a copy, or belongs to another Memory.
//   - The attempt has ended.
//   - An observer watches the accesses.
//   - The access is the attempt's first write, or a write in a read-only transaction.
type keys struct{ readsInPlace, writesInPlace, reads, writes memoryID }

// pollInterval is small enough that a cancellation is seen within microseconds.
const pollInterval = 128

// newTx returns a Tx padded by a cache line, which keeps two threads' counters apart.
func (t *Thread) newTx() *Tx {
	padded := &struct {
		Tx
		_ [64]byte
	}{Tx: Tx{engine: t.engine, thread: t}}
	padded.shut()
	return &padded.Tx
}

// freshState returns the state in which each of the thread's attempts begins.
func (t *Thread) freshState() attemptState {
	s := attemptState{untilPoll: pollInterval, running: true, mostOpens: math.MaxInt}
	s.shut()
	t.admit(&s.reads, &s.readsInPlace)
	return s
}

// admit opens whichever of two fast paths suits the thread.
func (t *Thread) admit(logged, inPlace *memoryID) {
	switch {
	case t.observesAccesses:
	case t.memory.traits.InPlace && t.inlines:
		*inPlace = t.memory.id
	default:
		*logged = t.memory.id
	}
}

// shut sends every later access down the slow path.
func (k *keys) shut() { *k = keys{noMemory, noMemory, noMemory, noMemory} }

func (tx *Tx) close() {
	tx.shut()
	tx.running = false
}

func (tx *Tx) prepareWrite(c *Cell, k kind) *Thread {
	t := tx.prepare(c, k)
	if t.readOnly {
		panic("stm: write in a ReadOnly transaction")
	}
	if !tx.wrote {
		tx.wrote = true
		t.admit(&tx.writes, &tx.writesInPlace)
		t.showOpens()
	}
	return t
}

// use returns the thread of an attempt that may go on.
func (tx *Tx) use() *Thread {
	if !tx.running {
		panic("stm: Tx used after its transaction ended")
	}
	if tx.doomed {
		panic(unwind{}) // the body has recovered an earlier unwind
	}
	return tx.thread
}

// prepare does everything that the fast paths leave out.
func (tx *Tx) prepare(c *Cell, k kind) *Thread {
	t := tx.use()
	if c.owner() != t.memory.id {
		t.adopt(c, k)
	}
	if tx.untilPoll < 0 {
		tx.untilPoll = pollInterval
		if t.rollsBack {
			t.Poll()
			t.spend(pollInterval)
			if t.observer.Advance != nil {
				t.observer.Advance()
			}
		}
	}
	return t
}

// newIdentity returns the identity of a new cell.
func (t *Thread) newIdentity(c *Cell, cloner bool) uint64 {
	t.nextHash++
	if t.memory.collisions {
		t.nextHash = 0
	}
	return c.identityIn(t.memory.id, t.nextHash, cloner)
}

// adopt makes c belong to t's Memory, or panics with the reason why it cannot.
func (t *Thread) adopt(c *Cell, k kind) {
	c.adopt(t.newIdentity(c, t.firstVersions.meet(k)), func(initial Version) Version {
		return t.firstVersions.next(k, initial, t.provenance != nil)
	})
	switch owner := c.owner(); {
	case owner == t.memory.id:
	case owner.issued():
		panic("stm: Var used with a second Memory")
	default:
		panic("stm: Var copied after its first use: share a pointer to it")
	}
}
