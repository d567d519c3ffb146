package multiversion

import "github.com/stmbench7-go/stmbench7/stm"

// The sole right to commit. An updater that has lost too much work queues for
// it, first come first served. While it has the right, other updaters run but
// wait before they commit, and readers are not affected. It still writes to
// private copies, so it can roll back.
//
// Invariant: nothing that the sole updater has read changes. A committer takes
// its read locks and then checks that the right is free; the sole updater takes
// the right and then reads, waiting out read locks. One sees the other.

const (
	// starvedAt is the lost work, in logged accesses, that counts as starving.
	starvedAt = 4096
	// abortWeight is charged for each abort, so that short updaters get there too.
	abortWeight = starvedAt / 16
	// patience is how many sole updaters a committer waits out before it queues itself.
	patience = 3

	causeOvertaken stm.Cause = "overtaken"
)

func (x *transaction) starving() bool {
	if x.thread.Aborts() == 0 {
		x.lost = 0
	}
	return x.lost >= starvedAt
}

func (x *transaction) becomeSole() {
	t, e := x.thread, x.engine
	ticket := e.tickets.Add(t, 1)
	x.ticket.Store(t, ticket)
	defer x.ticket.Store(t, 0) // also when cancelled in the queue
	t.Await(func() bool {
		x.isSole = e.sole.Load(t) == 0 && x.firstInQueue(ticket) && e.sole.CompareAndSwap(t, 0, ticket)
		return x.isSole
	})
}

func (x *transaction) firstInQueue(ticket uint64) bool {
	for _, peer := range *x.engine.peers.Load() {
		if theirs := peer.ticket.Load(x.thread); theirs != 0 && theirs < ticket {
			return false
		}
	}
	return true
}

func (x *transaction) resign() {
	if x.isSole {
		x.isSole = false
		x.engine.sole.Store(x.thread, 0)
	}
}

// lockReadersInTurn returns with the read locks held and no other updater sole.
// It waits without them, since the sole updater may be waiting for them.
func (x *transaction) lockReadersInTurn() {
	t, sole := x.thread, &x.engine.sole
	for range patience {
		x.updater.LockReaders()
		ticket := sole.Load(t)
		if ticket == 0 || x.isSole {
			return
		}
		x.updater.UnlockReaders()
		t.Await(func() bool { return sole.Load(t) != ticket })
	}
	x.lost = starvedAt
	t.Abort(causeOvertaken)
}
