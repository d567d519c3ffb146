package stm

import (
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"time"
)

// An invisible reader learns only that a cell has changed, and no engine knows a cell's
// type. Under WithProvenance every version is allocated behind a pointer to its origin,
// which has both. The pointer is set before the version is published and never changes,
// so finding the writer of a cell takes no table, no lock and no step of the engine's.
//
// The simpler design, a table of each cell's last writer, is written either before the
// commit, when the writer may yet abort, or after it, when the victim has already asked.

// WithProvenance has each version remember its type and the attempt that made it, at
// the price of 8 bytes. A [Conflict] that an [Observer] gets from End or [Thread.Awaited]
// then has its Type. If an engine aborts an attempt over a cell and names no rival, the
// rival is the last to have committed to that cell, provided that the two overlapped.
// For an adapted STM, the cell is the first that the attempt read and a rival replaced.
func WithProvenance() Option { return func(o *options) { o.provenance = true } }

// Explaining calls note only under [WithProvenance]. It is for what an engine keeps or looks up just
// to describe its conflicts. The accesses that note makes are no scheduling points, and cost nothing
// in a simulation. So the engine must decide nothing by them, and note must neither wait nor unwind.
func (t *Thread) Explaining(note func()) {
	if t.provenance != nil {
		stepped := t.stepped
		t.stepped = false
		note()
		t.stepped = stepped
	}
}

// An origin is shared by the versions of one type that one attempt makes.
type origin struct {
	// ended is the moment at which the attempt's transaction did, or running or discarded.
	ended     atomic.Int64
	valueType reflect.Type
	attempt   Attempt
	// displaced is for an [accessLog]. Other threads may read it once the origin is discarded.
	displaced map[*Cell]Version
}

// A moment orders the beginnings and ends of attempts across threads.
type moment int64

const (
	running moment = math.MaxInt64
	// discarded is for an attempt that was rolled back, and for a Var's first version.
	discarded moment = -1
)

// provenance is one thread's part of WithProvenance.
type provenance struct {
	began  moment
	made   []*origin                // by the current attempt
	firsts map[reflect.Type]*origin // of first versions
}

func (t *Thread) keepProvenance() {
	t.provenance = &provenance{firsts: map[reflect.Type]*origin{}}
	if t.observer.Phase == nil {
		t.observer.Phase = func(Phase, time.Duration) {} // so that phaseBegan is kept
	}
}

// moment returns when the present phase began. A tool that assigns the threads may also give
// each a clock of its own, so a shared counter then stands in for the time.
func (t *Thread) moment() moment {
	if t.memory.threadID != nil {
		return moment(t.memory.moments.Add(1))
	}
	return moment(t.phaseBegan)
}

func newOrigin(valueType reflect.Type, attempt Attempt, ended moment) *origin {
	o := &origin{valueType: valueType, attempt: attempt}
	o.ended.Store(int64(ended))
	return o
}

// originFor returns the origin of a private version, or else of a Var's first.
func (t *Thread) originFor(valueType reflect.Type, private bool) *origin {
	p := t.provenance
	if !private {
		if p.firsts[valueType] == nil {
			p.firsts[valueType] = newOrigin(valueType, Attempt{}, discarded)
		}
		return p.firsts[valueType]
	}
	for _, o := range slices.Backward(p.made) {
		if o.valueType == valueType {
			return o
		}
	}
	o := newOrigin(valueType, t.Attempt(), running)
	p.made = append(p.made, o)
	return o
}

// close ends the current attempt's origins.
func (p *provenance) close(ended moment) {
	for _, o := range p.made {
		o.ended.Store(int64(ended))
	}
	clear(p.made)
	p.made = p.made[:0]
}

// writerOf returns the origin of v if a rival that overlaps t's attempt made it, and otherwise nil.
func (t *Thread) writerOf(v Version) *origin {
	if o := v.origin(); o != nil && o.attempt.thread != t && moment(o.ended.Load()) >= t.provenance.began {
		return o
	}
	return nil
}

// withType adds to c the type of its cell, if that is known.
func (t *Thread) withType(c Conflict) Conflict {
	if t.provenance != nil && c.Cell != nil {
		if o := c.Cell.peek().origin(); o != nil {
			c.Type = o.valueType
		}
	}
	return c
}

// withProvenance adds what the versions tell to the conflict that is aborting t's attempt.
func (t *Thread) withProvenance(c Conflict) Conflict {
	var writer *origin
	switch {
	case c.Cell == nil && t.bridge != nil:
		c.Cell, writer = t.bridge.replacedRead()
	case c.Cell != nil && c.Rival == Attempt{}:
		writer = t.writerOf(c.Cell.peek())
	}
	if writer == nil {
		return t.withType(c)
	}
	return Conflict{Cause: c.Cause, Cell: c.Cell, Rival: writer.attempt, False: c.False, Type: writer.valueType}
}
