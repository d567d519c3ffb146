// Package logs holds the read and write sets that engines share. Each is
// unbounded, belongs to one thread, and after Reset keeps neither user data nor
// the memory that a huge transaction grew.
package logs

import "weak"

// kept is the most entries whose room a log holds on to between transactions.
const kept = 1 << 14

// A Log is a list that is reused by one transaction after another.
type Log[E any] struct {
	Entries []E

	small []E // the kept buffer, while Entries has outgrown it
	// spare is the last outgrown buffer. The collector takes it back at its next
	// cycle; until then, the next long transaction need not grow one again.
	spare weak.Pointer[[]E]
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
	if spare := l.spare.Value(); spare != nil && cap(*spare) > len(old) && len(old) >= kept {
		l.Entries, l.spare = append(*spare, old...), weak.Pointer[[]E]{}
	} else {
		l.Entries = append(make([]E, 0, max(2*len(old), 8)), old...)
	}
	if len(old) == kept {
		clear(old)
		l.small = old[:0]
	}
}

// Reset empties the log.
func (l *Log[E]) Reset() {
	if len(l.Entries) > 0 {
		l.reset()
	}
}

func (l *Log[E]) reset() {
	clear(l.Entries)
	l.Entries = l.Entries[:0]
	if cap(l.Entries) > kept {
		l.spare = weak.Make(new(l.Entries))
		l.Entries, l.small = l.small, nil
	}
}
