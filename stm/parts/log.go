package parts

import "reflect"

// hugeLog is the most entries that an ordinary transaction is expected to log.
const hugeLog = 1 << 14

// A Log is a list that is reused by one transaction after another.
type Log[E any] struct {
	// Entries may be given to [stm.Thread.Bypass] and its relatives. Whether a read is inlined depends
	// on the spare capacity of Entries. So the capacity depends only on the number of entries since
	// Reset, and the same reads take the same steps in every run.
	Entries []E

	small []E
	// There are two buffers so that ordinary transactions do not keep a huge buffer alive.
	ordinary, huge scratch[E]
}

// Append adds e at the end.
func (l *Log[E]) Append(e E) {
	if len(l.Entries) == cap(l.Entries) {
		l.grow()
	}
	l.Entries = append(l.Entries, e)
}

func (l *Log[E]) grow() {
	old := l.Entries
	if len(old) == 0 {
		l.small = make([]E, 0, max(keptBytes/max(reflect.TypeFor[E]().Size(), 1), 1))
		l.Entries = l.small
		return
	}
	room := &l.ordinary
	if 2*len(old) > hugeLog {
		room = &l.huge
	}
	larger, _ := room.take(2 * len(old))
	if &larger[0] != &old[0] {
		copy(larger, old)
		clear(old)
	}
	l.Entries = larger[:len(old)]
}

// Reset empties the log.
func (l *Log[E]) Reset() {
	if len(l.Entries) > 0 {
		l.reset()
	}
}

// reset stays out of line so that Reset can be inlined.
//
//go:noinline
func (l *Log[E]) reset() {
	if cap(l.Entries) > cap(l.small) {
		clear(l.Entries)
		l.Entries = l.small
		l.ordinary.release()
		l.huge.release()
		return
	}
	var zero E
	for i := len(l.Entries) - 1; i >= 0; i-- { // clear makes two calls, which cost more than a few stores
		l.Entries[i] = zero
	}
	l.Entries = l.Entries[:0]
}
