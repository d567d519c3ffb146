package multiversion

import (
	"errors"
	"flag"

	"github.com/stmbench7-go/stmbench7/stm"
)

// The engine adaptive is multiversion, except that an updater changes its mode as its logs grow, in
// mid-attempt and with no restart:
//
//  1. It starts as an ordinary updater.
//  2. After many-reads reads and at least one write, it validates and becomes irrevocable, before it
//     can starve.
//  3. After many-writes writes, it becomes irrevocable and then runs alone. It shuts the gate
//     (gate.go), aborts the other updaters and waits for the readers to end. It then makes its private
//     copies current. Its later writes are in place, with an undo log, so it can still fail or be
//     cancelled.
//  4. After only some-writes writes, it takes step 3 early if no other attempt is running.
//
// An updater takes none of these steps while another updater is irrevocable, or queues to be.
//
// Readers still never abort, but they wait for an updater that runs alone, as they would under a lock.
// For the same reason, a body that waits for another transaction may wait for ever.
//
// Invariants:
//
//	A1. A version is changed in place only while its writer runs alone. So every other attempt sees
//	    immutable versions, as it does under multiversion.
//	A2. An updater that runs alone gives a cell its new stamp at the first write. The stamp marks
//	    the cell as saved in the undo log. Later snapshots include that stamp, so neither commit nor
//	    rollback need touch the Word again.
//
// Nothing is remembered from one transaction to the next. Predicting a huge updater from history would
// save its first copies, but each wrong prediction would stop all readers.

func init() {
	stm.Register(stm.Definition{
		Name:           "adaptive",
		Summary:        "multiversion, but a huge updater runs alone and in place",
		DefaultManager: "two-phase",
		Parameters:     adaptiveParameters,
	})
}

func adaptiveParameters(flags *flag.FlagSet) func(*stm.Definition) error {
	var t thresholds
	flags.IntVar(&t.manyReads, "many-reads", 8192, "after so many reads, an updater becomes irrevocable")
	flags.IntVar(&t.manyWrites, "many-writes", 2048, "after so many writes, an updater runs alone")
	flags.IntVar(&t.someWrites, "some-writes", 32, "after so many writes, an updater runs alone if nobody else is running")
	return func(d *stm.Definition) error {
		if min(t.manyReads, t.manyWrites, t.someWrites) < 1 {
			return errors.New("many-reads, many-writes and some-writes must each be 1 or more")
		}
		d.New = func(s stm.Settings) stm.Engine {
			e := &adaptiveEngine{thresholds: t}
			if s.LowThresholds {
				e.lowThresholds, e.thresholds = true, thresholds{min(t.manyReads, 3), min(t.manyWrites, 2), min(t.someWrites, 2)}
			}
			return e
		}
		return nil
	}
}

// thresholds are the sizes of an attempt's logs at which it takes steps 2, 3 and 4.
type thresholds struct{ manyReads, manyWrites, someWrites int }

type adaptiveEngine struct {
	engine
	thresholds
	gate gate
}

func (e *adaptiveEngine) Traits() stm.Traits {
	traits := e.engine.Traits()
	traits.UndoLog = true
	return traits
}

func (e *adaptiveEngine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := &adaptive{thresholds: e.thresholds}
	e.enrol(&x.transaction, t)
	e.gate.enrol(&x.participant, t)
	t.Identify(x)
	return x
}

type adaptive struct {
	transaction
	thresholds
	// alone is the attempt's stamp if it runs alone, and else 0.
	alone       uint64
	participant participant
}

func (x *adaptive) Begin(readOnly bool) {
	x.alone, x.readOnly = 0, readOnly
	// A starving updater skips the gate and waits for the token. That is safe, because the token is
	// never handed on while the gate is shut.
	starving := !readOnly && x.starving()
	if !starving {
		x.participant.enter(readOnly)
	}
	x.begin(readOnly, starving)
}

func (x *adaptive) Read(c *stm.Cell) stm.Version {
	if x.updater.Reads() >= x.manyReads && x.updater.Writes() > 0 {
		x.becomeIrrevocable()
	}
	return x.transaction.Read(c)
}

func (x *adaptive) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	writes := x.updater.Writes()
	if writes >= x.manyWrites || writes == x.someWrites && x.participant.unaccompanied() {
		x.runAlone()
	}
	if x.alone == 0 {
		return x.updater.Write(c, draft)
	}
	t := x.thread
	if c.Word.Load(t) == x.alone {
		return c.Current(t)
	}
	own := t.WriteInPlace(c, draft)
	c.Word.StoreRelease(t, x.alone)
	return own
}

// runAlone is step 3. If another updater has the token or queues for it, runAlone does nothing.
func (x *adaptive) runAlone() {
	if !x.becomeIrrevocable() {
		return
	}
	t := x.thread
	x.participant.shut()
	x.alone = x.engine.clock.Add(t, 1)
	for claim := range x.updater.Claims() {
		if claim.Own != (stm.Version{}) {
			t.WriteThrough(claim.Cell, claim.Own)
			claim.Cell.Word.StoreRelease(t, x.alone)
		}
	}
	x.updater.Abort() // this only frees the write locks
	t.BypassAlone(x.alone)
}

func (x *adaptive) Commit() {
	if x.alone == 0 {
		x.transaction.Commit()
	}
	x.participant.leave()
	x.ticket.Release()
}

func (x *adaptive) Abort() {
	x.participant.reopen() // before Abort releases the token
	x.transaction.Abort()
	x.participant.leave()
}

func (x *adaptive) Stamp() uint64 {
	if x.alone != 0 {
		return x.alone
	}
	return x.transaction.Stamp()
}
