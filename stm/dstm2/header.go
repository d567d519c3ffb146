package dstm2

import (
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A header is what a cell's Meta points to, from the cell's first access on. It is guarded by
// the cell's monitor, which is the cell's Word: 1 while a thread is inside, and otherwise 0.
type header struct {
	// writer is the last attempt to write the cell. The first access to see that the writer has ended
	// clears it.
	writer  opener
	readers []opener
	first   [1]opener // room for readers, so that most headers are one allocation
}

// An opener is an attempt that has opened a cell. It stays in the header after it has ended.
type opener struct {
	by     *transaction
	serial uint64 // which attempt of that thread it is, counted from 1
}

func (o opener) isRunning(t *stm.Thread) bool { return o.by.running.Load(t) == o.serial }

// status returns the opener's attempt and its status: Active, Aborted if it has been aborted but not
// yet rolled back, or else Over. A sealed attempt counts as Over, because its body has returned and its
// writes are in place.
func (o opener) status(t *stm.Thread) (stm.Attempt, stm.Status) {
	if !o.isRunning(t) {
		return stm.Attempt{}, stm.Over
	}
	attempt := t.AttemptOf(o.by.thread.ID())
	// The second isRunning shows that attempt is still o, and not the next attempt of o's thread.
	if status := attempt.Status(t); status != stm.Sealed && o.isRunning(t) {
		return attempt, status
	}
	return stm.Attempt{}, stm.Over
}

// enter enters c's monitor, and returns c's header. The caller must not wait or unwind until it has
// left.
func (x *transaction) enter(c *stm.Cell) *header {
	t := x.thread
	for !c.Word.CompareAndSwap(t, 0, 1) {
		t.AwaitOn(stm.Conflict{Cause: "monitor", Cell: c}, func() bool { return c.Word.Load(t) == 0 })
	}
	h := stm.Meta[header](c).Load(t)
	if h == nil {
		h = new(header)
		h.readers = h.first[:0]
		stm.Meta[header](c).StoreRelease(t, h)
	}
	return h
}

func (x *transaction) leave(c *stm.Cell) { c.Word.StoreRelease(x.thread, 0) }

// addReader is step 2. A thread runs one attempt at a time, so an entry of the reader's own thread can
// be replaced without checking whether it is running.
func (h *header) addReader(reader opener) {
	for i, other := range h.readers {
		if other.by == reader.by || !other.isRunning(reader.by.thread) {
			h.readers[i] = reader
			return
		}
	}
	h.readers = append(h.readers, reader)
}

func (h *header) hasReaderBut(self opener) bool {
	return slices.ContainsFunc(h.readers, func(reader opener) bool { return reader != self })
}
