// Package swiss is the protocol of SwissTM (Dragojević, Guerraoui and Kapałka, 2009). The engine
// swisstm is exactly this protocol. The engine multiversion uses it for updaters, and does its own
// work between the steps of the commit.
//
// A cell has two locks. The write lock, in Meta, is taken at the first write and
// stops only other writers. The read lock, in Word, holds the stamp of the
// current version, and is held only while its owner commits.
//
//  1. Begin samples the global clock as the snapshot.
//  2. A read ignores the write lock and waits out the read lock. A version newer
//     than the snapshot extends the snapshot, if nothing read so far has changed.
//  3. A write takes the write lock; finding it taken is a conflict.
//  4. Commit takes the read locks (LockReaders), advances the clock and validates
//     (Certify), then publishes and frees both locks (Publish).
//
// Invariants:
//
//	I1. Everything read was current at the snapshot, so the protocol is opaque.
//	I2. Only the holder of a write lock takes the read lock, and it waits for
//	    nothing while it has one. So waiting for a read lock needs no manager.
//
// So write/write conflicts, which always cost an abort, are found early. Read/write conflicts, which
// often resolve themselves, are found late.
package swiss

import (
	"iter"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// A Transaction is a complete stm.Transaction, with its commit also offered in steps.
type Transaction struct {
	thread   *stm.Thread
	snapshot uint64 // after Certify, the stamp
	// irrevocable says that nobody else can commit during this attempt.
	irrevocable bool
	readsLocked bool
	claims      parts.Claims
	reads       parts.Log[*stm.Cell]
	clock       *parts.Clock
	_           [64]byte
}

// New returns t's descriptor for the engine that has the given clock.
func New(t *stm.Thread, clock *parts.Clock) Transaction {
	t.BypassWrites()
	return Transaction{thread: t, clock: clock}
}

// Begin starts an ordinary attempt.
func (x *Transaction) Begin(bool) {
	x.irrevocable = false
	x.advance(x.clock.Load(x.thread))
}

func (x *Transaction) advance(snapshot uint64) {
	x.snapshot = snapshot
	x.thread.Bypass(snapshot+1, &x.reads.Entries)
}

// BeginIrrevocable starts an irrevocable attempt. Until the attempt ends, the caller must keep every
// other updater from passing LockReaders. Whatever the attempt reads then stays current, so it logs
// and validates nothing. Rivals cannot abort it, and it takes any write lock that it wants.
//
// BeginIrrevocable may also be called in mid-attempt, and then validates what has been read so far.
func (x *Transaction) BeginIrrevocable() {
	if x.Reads() > 0 {
		x.validate()
		x.reads.Reset()
	}
	x.thread.Seal()
	x.irrevocable, x.snapshot = true, parts.Held-1
	x.thread.Bypass(parts.Held, nil)
}

// Read is step 2 of the protocol in the package's comment.
func (x *Transaction) Read(c *stm.Cell) stm.Version {
	t := x.thread
	if x.claims.Len() > 0 {
		t.CheckAlive()
		if claim := stm.Meta[stm.Claim](c).Load(t); claim != nil && claim.Owner == t && claim.Own != (stm.Version{}) {
			return claim.Own
		}
	}
	for {
		word := c.Word.Load(t)
		// The second load shows that no commit published between the first and Current.
		if v := c.Current(t); word <= x.snapshot && c.Word.Load(t) == word {
			if !x.irrevocable {
				x.reads.Append(c)
				t.OpenedForRead()
			}
			return v
		}
		if parts.IsHeld(word) {
			t.AwaitOn(stm.Conflict{Cause: stm.CauseReadWrite, Cell: c}, func() bool { return c.Word.Load(t) != word })
		} else if word > x.snapshot {
			x.extend()
		}
	}
}

// Write is step 3 of the protocol.
func (x *Transaction) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	t := x.thread
	if x.claims.Len() > 0 {
		t.CheckAlive()
	}
	claim := stm.Meta[stm.Claim](c).Load(t)
	if claim == nil || claim.Owner != t {
		claim = x.acquire(c, claim)
	}
	if claim.Own == (stm.Version{}) { // also after a Clone that panicked
		claim.Own = draft.From(c.Current(t))
	}
	return claim.Own
}

// acquire takes c's write lock. rival is the claim last seen in the lock, or nil if the lock was free.
func (x *Transaction) acquire(c *stm.Cell, rival *stm.Claim) (claim *stm.Claim) {
	t := x.thread
	for {
		if rival != nil {
			x.contend(c, rival)
		} else {
			claim = x.claims.TryAcquire(t, c)
		}
		if claim != nil {
			break
		}
		rival = stm.Meta[stm.Claim](c).Load(t)
	}
	// The last owner freed the read lock before the write lock, so this is a stamp.
	claim.Replaces = c.Word.Load(t)
	if claim.Replaces > x.snapshot {
		x.extend()
	}
	t.OpenedForWrite()
	return claim
}

func (x *Transaction) contend(c *stm.Cell, rival *stm.Claim) {
	t := x.thread
	conflict := stm.Conflict{Cause: stm.CauseWriteWrite, Cell: c, Rival: t.AttemptOf(rival.Owner.ID())}
	held := func() bool { return stm.Meta[stm.Claim](c).Load(t) == rival }
	if x.irrevocable && held() {
		t.Kill(conflict)
	}
	if t.Consult(conflict, held) {
		t.Kill(conflict)
	}
}

func (x *Transaction) extend() {
	x.thread.Poll()
	now := x.clock.Load(x.thread) // before validating, which proves the reads current at least until then
	x.validate()
	x.advance(now)
}

func (x *Transaction) validate() {
	t := x.thread
	t.Validating(func() {
		for _, c := range x.reads.Entries {
			word := c.Word.Load(t)
			if word <= x.snapshot {
				continue
			}
			// The attempt's own read lock does not invalidate a read, since acquire has checked the
			// stamp beneath it.
			if claim := stm.Meta[stm.Claim](c).Load(t); !x.readsLocked || claim == nil || claim.Owner != t {
				t.AbortOn(stm.Conflict{Cause: stm.CauseValidation, Cell: c, Rival: x.committer(c, word, claim)})
			}
		}
	})
}

// committer returns the attempt that holds c's read lock, or the zero Attempt if the lock has been
// freed. The caller has loaded word from c, and then claim.
func (x *Transaction) committer(c *stm.Cell, word uint64, claim *stm.Claim) stm.Attempt {
	if t := x.thread; parts.IsHeld(word) && claim != nil {
		if rival := t.AttemptOf(claim.Owner.ID()); c.Word.Load(t) == word {
			return rival
		}
	}
	return stm.Attempt{}
}

// Commit is step 4 of the protocol.
func (x *Transaction) Commit() {
	if x.Writes() > 0 {
		x.LockReaders()
	}
	x.Certify()
	x.Publish()
}

// LockReaders takes the read lock of every cell written.
func (x *Transaction) LockReaders() {
	x.readsLocked = true
	left := x.claims.Len()
	for claim := range x.claims.All() {
		if left--; left > 0 {
			claim.Cell.Word.StoreRelease(x.thread, claim.Replaces|parts.Held)
		} else { // no later load overtakes this store, and so none overtakes the others
			claim.Cell.Word.Store(x.thread, claim.Replaces|parts.Held)
		}
	}
}

// UnlockReaders undoes LockReaders.
func (x *Transaction) UnlockReaders() {
	x.readsLocked = false
	for claim := range x.claims.All() {
		claim.Cell.Word.StoreRelease(x.thread, claim.Replaces)
	}
}

// Certify gives the attempt its stamp and takes it past the point of no return.
func (x *Transaction) Certify() {
	t := x.thread
	if x.claims.Len() == 0 {
		if x.irrevocable {
			x.snapshot = x.clock.Load(t)
		}
		return
	}
	stamp := x.clock.Add(t, 1)
	if stamp != x.snapshot+1 { // otherwise nobody else has committed
		x.validate()
	}
	t.Seal()
	x.snapshot = stamp
}

// Publish finishes a certified attempt.
func (x *Transaction) Publish() {
	t := x.thread
	for claim := range x.claims.All() {
		if claim.Own != (stm.Version{}) {
			claim.Cell.PublishRelease(t, claim.Own)
		}
		claim.Cell.Word.StoreRelease(t, x.snapshot) // after the version, which it vouches for
	}
	x.readsLocked = false
	x.claims.Release(t)
	x.reads.Reset()
}

// Abort frees whatever the attempt has locked.
func (x *Transaction) Abort() {
	if x.readsLocked {
		x.UnlockReaders()
	}
	x.claims.Release(x.thread)
	x.reads.Reset()
}

// Stamp implements stm.Stamper.
func (x *Transaction) Stamp() uint64 { return x.snapshot }

// Claims yields the write set.
func (x *Transaction) Claims() iter.Seq[*stm.Claim] { return x.claims.All() }

// Writes returns the size of the write set.
func (x *Transaction) Writes() int { return x.claims.Len() }

// Reads returns the size of the read set.
func (x *Transaction) Reads() int { return len(x.reads.Entries) }
