package multiversion

import "github.com/stmbench7-go/stmbench7/stm"

// Irrevocability. An updater that has lost too much work queues for a token, first come first served.
// The token's holder wins every conflict, whatever the contention manager says. Other updaters run but
// wait before they commit, and readers are not affected. The holder still writes to private copies, so
// its own error or cancellation can roll it back.
//
// Invariant: nothing that the irrevocable updater has read changes. A committer takes its read locks,
// and then checks that the token is free. The irrevocable updater takes the token, and then waits for
// any read lock on a cell that it reads. So at least one of the two sees the other.

const (
	// starvedAt is the lost work, in logged accesses, that counts as starving. See crowding.
	starvedAt = 4096
	// abortWeight is added to the lost work at each abort, so that short updaters reach starvedAt too.
	abortWeight = starvedAt / 16
	// mostCrowding is the largest value of crowding, which is reached at 64 threads.
	mostCrowding = 32
	// patience is how many irrevocable updaters a committer waits for. It then aborts with
	// causeOvertaken, and queues for the token itself.
	patience = 3

	causeOvertaken stm.Cause = "overtaken"
	// causeIrrevocable is the cause of a committer's wait.
	causeIrrevocable stm.Cause = "irrevocable"
)

func (x *transaction) starving() bool {
	if x.thread.Aborts() == 0 {
		x.lost = 0
	}
	return x.lost >= starvedAt && x.lost >= starvedAt*x.crowding()
}

// crowding is half the number of active threads, from 1 to mostCrowding. It multiplies starvedAt and
// divides abortWeight, so that with more threads an updater must lose more work to count as starving.
// With more threads, the token holds up more commits, and an abort is a weaker sign of starving. If the
// threshold were fixed, updaters that lost work only because the queue held them up would join the
// queue, and it would never empty.
func (x *transaction) crowding() int {
	if x.engine.lowThresholds {
		return 1
	}
	return min(max(len(x.thread.ActiveIDs())/2, 1), mostCrowding)
}

// becomeIrrevocable takes the token in mid-attempt, unless that would mean queueing. It reports whether
// the attempt has the token. It aborts the attempt if the reads so far fail validation.
func (x *transaction) becomeIrrevocable() bool {
	if !x.ticket.Held() && x.ticket.TryTake() {
		x.updater.BeginIrrevocable()
	}
	return x.ticket.Held()
}

// lockReadersInTurn returns with the read locks held and no other updater irrevocable. An irrevocable
// updater may be waiting for those read locks, so they are freed during each wait for the token's
// holder.
func (x *transaction) lockReadersInTurn() {
	t, token := x.thread, &x.engine.token
	var conflict stm.Conflict
	for range patience {
		x.updater.LockReaders()
		holder := token.Holder(t)
		if holder == 0 || x.ticket.Held() {
			return
		}
		x.updater.UnlockReaders()
		conflict = token.Conflict(causeIrrevocable, holder)
		t.AwaitOn(conflict, func() bool { return token.Holder(t) != holder })
	}
	x.lost += starvedAt * mostCrowding
	conflict.Cause = causeOvertaken
	t.AbortOn(conflict)
}
