package stm

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// A transaction begun inside another's body is a rival of that one, and can never be
// waited out. Only the goroutine's stack shows the nesting, which is too slow to ask of
// every transaction. So a plain run asks where nesting would otherwise go on for ever:
//
//   - The inner one keeps aborting the outer. An attempt that follows very many aborts,
//     or a second of them, is a suspect: every transaction that begins meanwhile is asked.
//   - The inner one waits for the outer, or keeps giving way to it. A transaction is
//     asked once it has stalled for a second.
//   - The inner one would block on the outer's lock. It is asked first, and stalls instead.
//
// The checking mode asks every transaction.

const nestedTransaction = "stm: nested transaction: one was begun inside the body of another on the same Memory; pass the Tx instead"

const (
	manyAborts   = 1 << 10
	fewAborts    = 1 << 4
	longestStall = time.Second
)

// A stall is one transaction's record of its pauses and aborts.
type stall struct {
	pauses     uint32
	asked      bool
	suspect    bool // of the current attempt
	began      time.Duration
	firstAbort time.Duration
	overdue    time.Duration // what is added to longestStall before the next suspect
}

// noteAbort decides whether the next attempt is a suspect. The count and the time that
// it takes both double, so that a starving transaction hardly slows the others.
func (s *stall) noteAbort(aborts int, now time.Duration) {
	if aborts == 1 {
		s.firstAbort = now
	}
	s.suspect = aborts >= manyAborts && aborts&(aborts-1) == 0
	if age := now - s.firstAbort; aborts >= fewAborts && age > longestStall+s.overdue {
		s.suspect, s.overdue = true, 2*age
	}
}

func (t *Thread) noteStall() {
	const pausesPerLook = 16
	s := &t.stall
	s.pauses++
	switch {
	case s.asked || s.pauses%pausesPerLook != 0:
	case s.pauses == pausesPerLook:
		s.began = t.now()
	case t.now()-s.began > longestStall:
		s.asked = true
		if t.memory.nested() {
			panic(nestedTransaction)
		}
	}
}

// nested reports whether the caller's transaction began inside another on m. A stack
// trace has a line for each, which shows the receiver.
func (m *Memory) nested() bool {
	return mayBeInBody() && bytes.Count(debug.Stack(), fmt.Appendf(nil, "(*Memory).run(%p", m)) > 1
}

// outermost remembers stack positions at which a Memory's transaction was not nested.
var outermost [1 << 12]atomic.Uintptr

// nestedHere is nested for a contended lock, which cannot afford to walk the stack each
// time. A goroutine that is back at the very same position is taken to have the same callers.
func (m *Memory) nestedHere() bool {
	key := stackPosition() ^ uintptr(m.id)
	known := &outermost[uint64(key)*0x9E3779B97F4A7C15>>52]
	if known.Load() == key {
		return false
	}
	if m.nested() {
		return true
	}
	known.Store(key)
	return false
}

// mayBeInBody spares most callers the stack trace, which is far slower.
func mayBeInBody() bool {
	const longestFunction = 1 << 12
	var stack [64]uintptr
	entry, depth := reflect.ValueOf((*Thread).runBody).Pointer(), runtime.Callers(3, stack[:])
	for _, pc := range stack[:depth] {
		if pc-entry < longestFunction && runtime.FuncForPC(pc-1).Entry() == entry {
			return true
		}
	}
	return depth == len(stack)
}
