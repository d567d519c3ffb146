package stm

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A bridge meets a new cell in mid-attempt, where it cannot call Adapter.NewVar. NewVar may take the
// STM's lock or run a transaction, and so could deadlock. The engine therefore keeps a pool of spare
// variables, and binds one to each new cell. An attempt that finds no spare left restarts, and twice
// as many spares as it used are set aside for the restart.
//
// A spare is made holding a placeholder, which is an empty box. Binding moves the cell's first version
// into the box, so binding needs no transactional write. The cell's Meta then points to the variable.
// The cell's Word holds the box's address, by which a load recognises the placeholder. Only the STM
// keeps the box alive, so the first version lives just as long as if the STM held it directly.

const (
	// The pool's level lies between these, and rises each time it runs out.
	fewestSpares, mostSpares = 32, 4096
	// noBox is the Word of a cell whose box is known to be dead. No object has that address.
	noBox = 1
)

type spare[Var any] struct {
	variable *Var
	box      *Version
}

// A sparePool is the spares that an engine's threads share.
type sparePool[Var any] struct {
	mu     sync.Mutex // never held across NewVar, which may wait for an attempt that needs it
	spares []spare[Var]
	level  int
	low    atomic.Bool // under half the level
}

// A reserve is the spares that one transaction has to itself.
type reserve[Var any] struct {
	spares []spare[Var]
	bound  int // since the STM's loop began
	needed int // how many the next attempt needs, if the last ran out
}

func (e *adapted[Tx, Var]) newSpares(n int) []spare[Var] {
	spares := make([]spare[Var], n)
	for i := range spares {
		box := new(Version)
		spares[i] = spare[Var]{e.adapter.NewVar(versionOf(box)), box}
	}
	return spares
}

// restock must be called outside the STM's loop.
func (e *adapted[Tx, Var]) restock() {
	s := &e.pool
	s.mu.Lock()
	missing := s.level - len(s.spares)
	s.mu.Unlock()
	made := e.newSpares(max(missing, 0))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spares = append(s.spares, made...)
}

// prepareSpares precedes the STM's loop.
func (b *bridge[Tx, Var]) prepareSpares() {
	if low := &b.pool.low; low.Load() && low.CompareAndSwap(true, false) {
		b.restock()
	}
	if r := &b.reserve; r.needed > 0 {
		*r = reserve[Var]{spares: b.newSpares(r.needed)}
	}
}

// takeSpare unwinds if there is none.
func (b *bridge[Tx, Var]) takeSpare() spare[Var] {
	r, s := &b.reserve, &b.pool
	r.bound++
	if len(r.spares) > 0 {
		return pop(&r.spares)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.spares) <= s.level/2 {
		s.low.Store(true)
	}
	if len(s.spares) == 0 {
		r.needed = 2 * r.bound
		s.level = max(s.level, min(2*r.needed, mostSpares))
		b.thread.Abort(CauseNewVars)
	}
	return pop(&s.spares)
}

func pop[E any](stack *[]E) (top E) {
	last := len(*stack) - 1
	top, (*stack)[last] = (*stack)[last], top
	*stack = (*stack)[:last]
	return top
}

// variable returns the STM's variable for a cell.
func (b *bridge[Tx, Var]) variable(c *Cell) *Var {
	if v := Meta[Var](c).peek(); v != nil {
		return v
	}
	return b.bind(c)
}

// bind binds a spare to c, or waits for the thread that is doing so. It has no scheduling point, so an
// explorer never suspends a thread that others wait for here.
func (b *bridge[Tx, Var]) bind(c *Cell) *Var {
	s, slot := b.takeSpare(), Meta[Var](c)
	if c.Word.claim(versionOf(s.box).address()) {
		*s.box = c.swap(Version{})
		slot.set(s.variable) // last, so that whoever sees it sees the box filled
	}
	for slot.peek() == nil {
		runtime.Gosched()
	}
	return slot.peek()
}

// unboxed returns the version of c that loaded stands for. If loaded is c's box, that is the version
// in the box.
func unboxed(c *Cell, loaded Version) Version {
	if loaded.address() == c.Word.peek() {
		return *valueOf[Version](loaded)
	}
	return loaded
}

// forgetBox precedes each store of a new version. The allocator may have put the version at the
// address of c's dead box, and unboxed must not then mistake the version for the box.
func forgetBox(c *Cell, own Version) {
	if own.address() == c.Word.peek() {
		c.Word.set(noBox)
	}
}
