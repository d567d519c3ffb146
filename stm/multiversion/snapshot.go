package multiversion

import (
	"cmp"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// Snapshots. A reader announces its snapshot. Before a committer replaces a version that belongs to
// that snapshot, it posts the version to the reader's mailbox.
//
// Invariants:
//
//	S1. A commit whose stamp is later than a running reader's snapshot sees the reader's
//	    announcement. The reader announces and then checks that the clock has not moved. The
//	    committer moves the clock and then looks at the announcements.
//	S2. A commit delivers before it frees its read locks. So if a cell's stamp is later than the
//	    snapshot, its old version is in the mailbox.
//	S3. A delivery may arrive late, when its thread has begun another snapshot. By S1, its stamp is
//	    no later than the new snapshot, so the reader ignores it.

// A delivery is what one commit posts to one reader. A mailbox is a stack of deliveries, with noMail at
// the bottom. It is nil while its thread runs no read-only attempt.
type delivery struct {
	stamp uint64
	list  *versionList
	next  *delivery
}

var noMail = new(delivery)

// A versionList holds the replaced versions that one snapshot needs and that no older snapshot needs.
// The snapshot's reader also needs the lists of all older snapshots, and shares those lists with their
// readers.
type versionList struct {
	versions []stm.ReadEntry
	older    *versionList
}

// An activeReader is a reader as a committer found it.
type activeReader struct {
	reader   *transaction
	snapshot uint64
	needs    int // how many versions go in its own list
	list     *versionList
}

func (x *transaction) takeSnapshot() {
	t, clock := x.thread, &x.engine.clock
	x.mailbox.StoreRelease(t, noMail)
	for now := clock.Load(t); ; {
		x.snapshot = now
		x.announced.Store(t, now+1)
		if now = clock.Load(t); now == x.snapshot {
			t.Bypass(now+1, nil)
			return
		}
	}
}

func (x *transaction) dropSnapshot() {
	x.announced.StoreRelease(x.thread, 0)
	x.mailbox.StoreRelease(x.thread, nil)
	x.replaced.Reset()
}

func (x *transaction) readSnapshot(c *stm.Cell) stm.Version {
	for t := x.thread; ; {
		switch word := c.Word.Load(t); {
		case word&^parts.Held > x.snapshot:
			return x.oldVersion(c)
		case parts.IsHeld(word):
			// A commit is in progress, and its stamp may turn out to be inside the snapshot.
			t.AwaitOn(stm.Conflict{Cause: stm.CauseReadWrite, Cell: c}, func() bool { return c.Word.Load(t) != word })
		default:
			// The second load of the Word shows that no commit published a version after the first
			// load.
			if v := c.Current(t); c.Word.Load(t) == word {
				return v
			}
		}
	}
}

func (x *transaction) oldVersion(c *stm.Cell) stm.Version {
	if v := x.replaced.Find(c); v != nil {
		return *v
	}
	for d := x.mailbox.Swap(x.thread, noMail); d != noMail; d = d.next {
		for p := d.list; p != nil && d.stamp > x.snapshot; p = p.older {
			for _, old := range p.versions {
				x.replaced.Insert(old.Cell, old.Version)
			}
		}
	}
	return *x.replaced.Find(c) // present by S2
}

// deliver posts the versions that a certified attempt is about to replace.
func (x *transaction) deliver() {
	t, stamp := x.thread, x.updater.Stamp()
	for peer := range x.engine.roster.Peers(t) {
		if announced := peer.announced.Load(t); announced != 0 && announced <= stamp {
			x.readers.Append(activeReader{reader: peer, snapshot: announced - 1})
		}
	}
	readers := x.readers.Entries
	if len(readers) == 0 {
		return
	}
	slices.SortFunc(readers, func(a, b activeReader) int { return cmp.Compare(a.snapshot, b.snapshot) })
	x.pack(readers)
	for _, r := range readers {
		if r.list != nil {
			r.reader.receive(t, &delivery{stamp: stamp, list: r.list})
		}
	}
	x.readers.Reset()
}

// pack puts each replaced version in the list of the oldest snapshot that contains the version.
func (x *transaction) pack(readers []activeReader) {
	oldestWith := func(claim *stm.Claim) int {
		i := 0
		for i < len(readers) && readers[i].snapshot < claim.Replaces {
			i++
		}
		return i
	}
	for claim := range x.updater.Claims() {
		if i := oldestWith(claim); i < len(readers) {
			readers[i].needs++
		}
	}
	var newest *versionList
	for i := range readers {
		if n := readers[i].needs; n > 0 {
			newest = &versionList{make([]stm.ReadEntry, 0, n), newest}
		}
		readers[i].list = newest
	}
	for claim := range x.updater.Claims() {
		if i := oldestWith(claim); i < len(readers) {
			p := readers[i].list
			p.versions = append(p.versions, stm.ReadEntry{Cell: claim.Cell, Version: claim.Cell.Current(x.thread)})
		}
	}
}

// receive runs on the committer's thread t, and pushes d unless the reader has ended.
func (x *transaction) receive(t *stm.Thread, d *delivery) {
	for {
		if d.next = x.mailbox.Load(t); d.next == nil || x.mailbox.CompareAndSwap(t, d.next, d) {
			return
		}
	}
}
