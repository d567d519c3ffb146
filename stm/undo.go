package stm

import (
	"reflect"
	"weak"
)

// The undo log lets an engine change a cell before it commits. It belongs to the thread.
// If the attempt does not commit, the retry loop plays it back before it calls the
// engine's Abort, and so while the engine still holds its locks.
//
// A value is saved in a log of its own type. So saving allocates nothing, and the collector scans the
// log only if it would scan the value. The simpler design keeps a private version as the backup, but
// that costs all that writing in place is meant to save.

// WriteInPlace serves an attempt's first Write of c, in an engine with [Traits.UndoLog]. It saves c's
// value in the undo log, and returns c's current version for the body to change. Call it once for each
// cell: the engine's later Writes of c just return the current version.
//
// An Edit of a [Cloner] needs a whole copy either way, so it gets a new version, as by
// [Thread.WriteThrough]. If the value's Clone panics, nothing has changed.
//
// No other attempt may use any version of c from this call until the writer's Commit or Abort. A body
// keeps the pointer that View gave it, and the engine does not see the loads through that pointer. So
// it is not enough to lock c, or to abort c's readers, which run on until they notice. The writer must
// wait until every reader of c has ended, which takes visible readers or running alone.
//
// An engine with invisible readers would race with them, whatever it validated afterwards. Such an
// engine should use WriteThrough.
func (t *Thread) WriteInPlace(c *Cell, draft Draft) Version {
	t.requireUndoLog()
	current, inner := c.Current(t), draft
	if observed, ok := draft.(copyObserver); ok {
		inner = observed.Draft
	}
	if s, ok := inner.(saver); ok {
		s.save(c, current)
		return current
	}
	own := draft.From(current)
	t.WriteThrough(c, own)
	return own
}

// WriteThrough makes the private version own the current version of c at once. If the attempt does not
// commit, the retry loop puts the old version back before it calls the engine's Abort. Call
// WriteThrough at most once for each cell in an attempt.
//
// The old version does not change, so other attempts may go on using it. But the engine must not
// return own to any other attempt before the commit.
func (t *Thread) WriteThrough(c *Cell, own Version) {
	log := &t.undo.displaced
	if log.full() {
		log.grow()
	}
	*log.push() = ReadEntry{c, c.peek()}
	t.undo.inUse = true
	c.PublishRelease(t, own)
}

// BypassAlone lets writes skip the call to Transaction.Write, in an attempt that runs alone from now
// until it ends. The engine must have [Traits.UndoLog], and must record a cell's first write by
// setting the cell's Word to mark. mark must be above 0, and in no cell's Word yet.
//
// If a cell has the mark, a write may return its current version. Otherwise the write may itself save
// the value as [Thread.WriteInPlace] does, and set the mark with a plain store. Write must still
// handle every case.
func (t *Thread) BypassAlone(mark uint64) {
	if t.requireUndoLog(); t.inlines {
		t.tx.mark = mark
	}
}

func (t *Thread) requireUndoLog() {
	if !t.memory.traits.UndoLog {
		panic("stm: an engine that writes in place must declare Traits.UndoLog, or its cells would share versions")
	}
}

// A saver is a Draft that can put a version's value in its thread's undo log.
type saver interface{ save(*Cell, Version) }

func (d plain[T]) save(c *Cell, v Version) { save(d.thread, c, valueOf[T](v)) }
func (d blank[T]) save(c *Cell, v Version) { save(d.thread, c, valueOf[T](v)) }

func save[T any](t *Thread, c *Cell, value *T) {
	log := logWithRoom[T](&t.undo)
	log.save(value)
	log.observeSave(t, c)
}

// An undoLog has at most one entry for a cell, so it is played back in any order.
type undoLog struct {
	inUse     bool
	latest    valueLog   // the log that this attempt used last
	byType    []valueLog // every log that the thread has ever used
	displaced segments[ReadEntry]
}

// A valueLog is a *savedValues of any type.
type valueLog interface {
	restore(*Thread)
	reset()
}

type savedValue[T any] struct {
	old T
	at  *T
}

type savedValues[T any] struct{ segments[savedValue[T]] }

// logWithRoom returns the log of T's, which is not full, and makes it the latest.
func logWithRoom[T any](u *undoLog) *savedValues[T] {
	log, ok := u.latest.(*savedValues[T])
	for i := 0; !ok; i++ {
		if i == len(u.byType) {
			u.byType = append(u.byType, new(savedValues[T]))
		}
		log, ok = u.byType[i].(*savedValues[T])
	}
	if log.full() {
		log.grow()
	}
	u.inUse, u.latest = true, log
	return log
}

// save fills the entry field by field. A literal is built on the stack and then copied, which stalls the processor.
func (s *savedValues[T]) save(value *T) {
	entry := s.push()
	entry.old, entry.at = *value, value
}

// observeSave reports the latest entry as a copy. It names the saved value, which will not change.
func (s *savedValues[T]) observeSave(t *Thread, c *Cell) {
	if t.observer.Copy != nil {
		t.observer.Copy(Access{c, versionOf(&s.last[len(s.last)-1].old), plain[T]{}})
	}
}

func (s *savedValues[T]) restore(t *Thread) {
	for segment := range s.filled {
		for i := range segment {
			t.beforeStore(segment[i].at)
			*segment[i].at = segment[i].old
		}
	}
}

func (u *undoLog) restore(t *Thread) {
	for _, log := range u.byType {
		log.restore(t)
	}
	for segment := range u.displaced.filled {
		for _, e := range segment {
			e.Cell.Publish(t, e.Version)
		}
	}
}

func (u *undoLog) reset() {
	for _, log := range u.byType {
		log.reset()
	}
	u.displaced.reset()
	u.inUse, u.latest = false, nil
}

// segments is a log whose entries never move. Each segment is twice as long as the one before. Between
// attempts the segments are held only weakly: a busy thread finds them again, and the collector takes
// them from an idle thread.
type segments[E any] struct {
	last []E // as far as it is filled
	held []*[]E
	kept []weak.Pointer[[]E]
}

func (s *segments[E]) full() bool { return len(s.last) == cap(s.last) }

// push adds an entry to a log that is not full, and returns it.
func (s *segments[E]) push() *E {
	s.last = s.last[:len(s.last)+1]
	return &s.last[len(s.last)-1]
}

func (s *segments[E]) grow() {
	const firstBytes = 1 << 10
	n := len(s.held)
	if n == len(s.kept) {
		s.kept = append(s.kept, weak.Pointer[[]E]{})
	}
	segment := s.kept[n].Value()
	if segment == nil {
		segment = new(make([]E, max(firstBytes/reflect.TypeFor[E]().Size(), 1)<<n))
		s.kept[n] = weak.Make(segment)
	}
	s.last, s.held = (*segment)[:0], append(s.held, segment)
}

// filled yields the used part of each segment.
func (s *segments[E]) filled(yield func([]E) bool) {
	for i, segment := range s.held {
		entries := *segment
		if i == len(s.held)-1 {
			entries = s.last
		}
		if !yield(entries) {
			return
		}
	}
}

func (s *segments[E]) reset() {
	if len(s.held) == 0 {
		return
	}
	for entries := range s.filled {
		clear(entries)
	}
	clear(s.held)
	s.last, s.held = nil, s.held[:0]
}
