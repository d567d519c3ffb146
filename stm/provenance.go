package stm

import (
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"time"
)

// An invisible reader learns only that a cell has changed, and not who changed it. And no engine knows
// a cell's type. So under WithProvenance every version has a header that points to its origin, which
// names both the writer and the type. The pointer is set before the version is published, and never
// changes. Finding the writer of a cell thus takes no table, no lock and no step of the engine's.
//
// The simpler design, a table of each cell's last writer, fails. An entry written before the commit
// may name a writer that then aborts. An entry written after the commit may come after the victim has
// looked.

// WithProvenance makes each version record its type and the attempt that made it, at a price of 8
// bytes a version. A [Conflict] that an [Observer] gets from End or [Thread.Awaited] then has its
// Type.
//
// The option also fills in what an engine leaves out. If an engine aborts an attempt over a cell and
// names no rival, the rival is the last attempt to have committed to that cell, provided that the two
// attempts overlapped. An adapted STM names no cell either. The cell is then the first one that the
// attempt read and a rival replaced.
func WithProvenance() Option { return func(o *options) { o.provenance = true } }

// Explaining calls note under [WithProvenance], and otherwise does nothing. It is for bookkeeping that
// an engine does only to describe its conflicts. The accesses that note makes are not scheduling
// points, and cost nothing in a simulation. So the engine must base no decision on them, and note must
// neither wait nor unwind.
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
	// ended is the moment at which the attempt's transaction ended, or one of the constants running
	// and discarded.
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

// moment returns the time at which the present phase began. A tool that assigns the threads may also
// give each thread its own clock, and such clocks cannot be compared. Under WithThreadIDs a shared
// counter therefore stands in for the time.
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

// withProvenance completes c, the conflict that is aborting t's attempt, from the origins of versions.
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
