package stm

import "math"

// A Tx is one attempt at a transaction. It is valid only inside the body that
// received it, and only on that body's goroutine.
type Tx struct {
	// An access compares its cell's home with one of these four keys. Each is the
	// Memory's id while that fast path is open and noHome otherwise, so a single
	// comparison rules out a new cell, another Memory's cell, a finished attempt,
	// the checking mode and a write that is not allowed or is the first.
	readsInPlace, writesInPlace, reads, writes uint32
	// fuel counts down the accesses until the next look at the context.
	fuel int32
	// The arguments of Thread.Bypass.
	bypassBelow uint64
	bypassLog   *[]*Cell

	engine Transaction
	thread *Thread // nil once the attempt has ended
}

const (
	noHome = math.MaxUint32
	// fullTank is small enough that a cancellation is seen within microseconds.
	fullTank = 128
)

// open readies tx for an attempt on t.
func (tx *Tx) open(t *Thread) {
	tx.shut()
	tx.engine, tx.thread, tx.fuel, tx.bypassBelow = t.engine, t, fullTank, 0
	if t.explored {
		t.stepwise = stepwiseBypass{Transaction: t.engine, thread: t}
		tx.engine = &t.stepwise
	}
	tx.admit(&tx.reads, &tx.readsInPlace)
}

// admit opens whichever of two fast paths suits the Memory.
func (tx *Tx) admit(logged, inPlace *uint32) {
	switch m := tx.thread.memory; {
	case m.checks:
	case m.traits.InPlace:
		*inPlace = m.id
	default:
		*logged = m.id
	}
}

// shut sends every later access down the slow path.
func (tx *Tx) shut() {
	tx.readsInPlace, tx.writesInPlace, tx.reads, tx.writes = noHome, noHome, noHome, noHome
}

func (tx *Tx) write(c *Cell, draft kind) Version {
	home := c.owner()
	if home == tx.writesInPlace {
		return c.peek()
	}
	if tx.fuel--; tx.fuel < 0 || home != tx.writes {
		tx.prepareWrite(c, draft)
		if k := tx.thread.checker; k != nil {
			return k.write(tx.engine, c, draft)
		}
	}
	return tx.engine.Write(c, draft)
}

func (tx *Tx) slowRead(c *Cell, draft kind) Version {
	t := tx.prepare(c, draft)
	v := tx.engine.Read(c)
	if t.checker != nil {
		t.checker.read(v, draft)
	}
	return v
}

func (tx *Tx) prepareWrite(c *Cell, draft kind) {
	t := tx.prepare(c, draft)
	if t.readOnly {
		panic("stm: write in a ReadOnly transaction")
	}
	t.wrote = true
	tx.admit(&tx.writes, &tx.writesInPlace)
}

// prepare does everything that the fast paths leave out.
func (tx *Tx) prepare(c *Cell, draft kind) *Thread {
	t := tx.thread
	if t == nil {
		panic("stm: Tx used after its transaction ended")
	}
	if t.doomed() {
		panic(unwind{}) // the body recovered the first one
	}
	if id := t.memory.id; c.owner() != id {
		if t.nextHash++; !c.claim(id, t.nextHash, draft, &t.zeros) {
			panic("stm: Var used with a second Memory")
		}
	}
	if tx.fuel < 0 {
		tx.fuel = fullTank
		if !t.memory.traits.InPlace {
			t.Poll()
			t.spend(fullTank)
		}
	}
	return t
}
