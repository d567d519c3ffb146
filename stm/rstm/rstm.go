// Package rstm registers the four variants of RSTM (Marathe, Spear, Heriot,
// Acharya, Eisenstat, Scherer and Scott, 2006): eager or lazy acquire, with
// visible or invisible reads. It also registers their forerunner ASTM (astm.go).
//
// An acquired cell points to a locator, which names the cell's owner, the old version and the new
// version. The owner's status word alone decides which of the two versions is current. So one
// compare-and-swap by the owner commits all its writes, and one by a rival aborts them all.
//
// No transaction ever has to wait for another. The engines are therefore obstruction-free, but only
// under a manager that in the end aborts a stalled victim: polka, karma or aggressive.
//
//  1. To open a cell, settle its locator. An active owner is a conflict for the contention manager. If
//     the owner has committed or aborted, any thread may tidy the cell: it makes the right version
//     current, and removes the locator.
//  2. A writer acquires by installing a locator: at the write if eager, at commit if lazy.
//  3. A visible reader registers in the cell. A writer asks the manager about each other reader before
//     it acquires, and aborts them all once it has acquired (visible.go). An invisible reader validates
//     (invisible.go).
//  4. Commit seals the status word, and then tidies its own cells.
//
// Invariants:
//
//	I1. A cell with no locator has its logical value as its current version.
//	I2. A version that has been replaced never comes back. So a late tidier's compare-and-swap fails
//	    harmlessly, and an unchanged version means an unchanged cell.
//	I3. A thread removes its locators before it begins its next attempt. So if a locator's owner has
//	    the status Over, the locator is already gone from the cell.
//
// Differences from the original:
//
//   - The original keeps the owner and the old version in the header of the new copy. A version here
//     has no header, so they are in a locator.
//   - A writer asks the manager about each visible reader, as in RSTM's later versions. The early
//     versions abort all readers without asking.
//   - The writer also asks the manager about a reader that registers while the writer is acquiring. The
//     original aborts that reader without asking, which lets even the oldest transaction starve under
//     greedy.
//   - There is no cap on visible readers. The first 38 threads have a bit in each cell. Further threads
//     keep a table of their reads under a mutex, and so are slower.
package rstm

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

func init() {
	for _, acquire := range []stm.Acquire{stm.Eager, stm.Lazy} {
		for _, reads := range []stm.Visibility{stm.Visible, stm.Invisible} {
			register(fmt.Sprintf("rstm-%s-%s", acquire, reads),
				fmt.Sprintf("obstruction-free ownership, %s acquire, %s reads", acquire, reads), acquire, reads)
		}
	}
	register("astm", "obstruction-free ownership, eager or lazy acquire by each thread's history", stm.Adaptive, stm.Invisible)
}

func register(name, summary string, acquire stm.Acquire, reads stm.Visibility) {
	d := stm.Definition{
		Name: name, Summary: summary, DefaultManager: "polka",
		New: func(s stm.Settings) stm.Engine { return &engine{settings: s, acquire: acquire, reads: reads} },
	}
	if reads == stm.Invisible {
		d.Validations = []string{byCounter, incrementally, atCommit}
	}
	stm.Register(d)
}

type engine struct {
	settings stm.Settings
	acquire  stm.Acquire
	reads    stm.Visibility
	roster   parts.Roster[*visible] // empty under invisible reads
	// commits counts the attempts to commit a write. It is used only under validation by counter, where
	// it also gives the stamps.
	commits parts.Clock
	stamps  stm.StampCounter
}

func (e *engine) Traits() stm.Traits {
	traits := stm.Traits{
		Acquire: e.acquire, Reads: e.reads, Progress: stm.Blocking,
		Opaque:    e.settings.Validation != atCommit,
		Quadratic: e.settings.Validation == incrementally,
		// With visible reads every conflict goes to the manager.
		StarvationFree: e.reads == stm.Visible && e.settings.Manager.OldestWins,
	}
	if e.settings.Manager.NonBlocking {
		traits.Progress = stm.ObstructionFree
	}
	return traits
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	w := writer{thread: t, engine: e, commits: &e.commits, lazy: e.acquire == stm.Lazy}
	var x stm.Transaction
	switch {
	case e.reads == stm.Visible:
		x = newVisible(w)
	case e.acquire == stm.Adaptive:
		x = &adaptive{newInvisible(w), lazyBelow}
	default:
		x = newInvisible(w)
	}
	t.Identify(x)
	return x
}

// A locator never changes once it is installed.
type locator struct {
	owner    stm.Attempt
	old, own stm.Version
}

// writer is the half of a transaction that both kinds of reader share.
type writer struct {
	thread  *stm.Thread
	engine  *engine
	commits *parts.Clock
	lazy    bool
	visible *visible // the other half, if its reads are visible
	// writes has a hash index only under lazy acquire. An eager writer finds its own locator in the
	// cell.
	writes   parts.Table[*locator]
	acquired int // how many of writes have been installed
	stamp    uint64
}

// ownWrite returns the attempt's locator for c, or nil. A rival that has aborted the attempt may have
// removed the locator. So a caller must check that the attempt is alive before it trusts a nil.
func (w *writer) ownWrite(c *stm.Cell) *locator {
	if w.lazy {
		if loc := w.writes.Find(c); loc != nil {
			return *loc
		}
		return nil
	}
	if loc := stm.Meta[locator](c).Load(w.thread); loc != nil && loc.owner == w.thread.Attempt() {
		return loc
	}
	return nil
}

// settle is step 1. It returns once it has seen c without a locator.
func (w *writer) settle(c *stm.Cell, cause stm.Cause) {
	t := w.thread
	for loc := stm.Meta[locator](c).Load(t); loc != nil; loc = stm.Meta[locator](c).Load(t) {
		if status := loc.owner.Status(t); status != stm.Active {
			w.tidy(c, loc, status == stm.Sealed)
			continue
		}
		conflict := stm.Conflict{Cause: cause, Cell: c, Rival: loc.owner}
		if t.Consult(conflict, func() bool { return stm.Meta[locator](c).Load(t) == loc && loc.owner.Status(t) == stm.Active }) {
			t.Kill(conflict)
		}
	}
}

// tidy removes a locator whose owner has finished. Any number of threads may tidy the same locator at
// once.
func (w *writer) tidy(c *stm.Cell, loc *locator, committed bool) {
	if committed {
		c.Replace(w.thread, loc.old, loc.own) // before the locator goes, for I1
	}
	stm.Meta[locator](c).CompareAndSwap(w.thread, loc, nil)
}

// install tries to acquire c with loc. It fails if loc.old is no longer current.
func (w *writer) install(c *stm.Cell, loc *locator) bool {
	t := w.thread
	for !stm.Meta[locator](c).CompareAndSwap(t, nil, loc) {
		w.settle(c, stm.CauseWriteWrite)
	}
	// Another writer may have come and gone since loc.old was loaded.
	if c.Current(t) != loc.old {
		w.tidy(c, loc, false)
		return false
	}
	return true
}

// acquireNow is an eager writer's first write of c.
func (w *writer) acquireNow(c *stm.Cell, draft stm.Draft) stm.Version {
	for t := w.thread; ; {
		w.settle(c, stm.CauseWriteWrite)
		w.askAboutReaders(c)
		old := c.Current(t)
		loc := &locator{t.Attempt(), old, draft.From(old)}
		if w.install(c, loc) {
			w.writes.Append(parts.Entry[*locator]{Cell: c, Value: loc})
			w.acquired++
			t.OpenedForWrite()
			w.abortReaders(c)
			return loc.own
		}
	}
}

// acquireLater is a lazy writer's first write of c, which it has read as old.
func (w *writer) acquireLater(c *stm.Cell, old stm.Version, draft stm.Draft) stm.Version {
	loc := &locator{w.thread.Attempt(), old, draft.From(old)}
	w.writes.Insert(c, loc)
	w.thread.Bypass(0, nil) // reads must search the write set now
	w.thread.OpenedForWrite()
	return loc.own
}

// acquireRest installs a lazy writer's locators.
func (w *writer) acquireRest() {
	for _, e := range w.writes.Entries[w.acquired:] {
		w.askAboutReaders(e.Cell)
		if !w.install(e.Cell, e.Value) {
			w.thread.CheckAlive()
			w.thread.AbortOn(stm.Conflict{Cause: stm.CauseWriteWrite, Cell: e.Cell})
		}
		w.acquired++
		if w.acquired%256 == 0 {
			w.thread.Poll()
		}
		w.abortReaders(e.Cell)
	}
}

func (w *writer) askAboutReaders(c *stm.Cell) {
	if w.visible != nil {
		w.visible.overrule(c)
	}
}

func (w *writer) abortReaders(c *stm.Cell) {
	if w.visible != nil {
		w.visible.evict(c)
	}
}

// drawStamp is called once every write is acquired, and before the final validation. Drawing a stamp
// adds no validation, so the engine aborts the same attempts with stamps as without them.
func (w *writer) drawStamp(wrote bool) {
	if w.engine.settings.Stamps {
		w.stamp = w.engine.stamps.Of(w.thread, wrote)
	}
}

func (w *writer) release(committed bool) {
	for _, e := range w.writes.Entries[:w.acquired] {
		w.tidy(e.Cell, e.Value, committed)
	}
	w.acquired = 0
	w.writes.Reset()
}

func (w *writer) Stamp() uint64 { return w.stamp }
