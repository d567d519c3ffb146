package stm

import "github.com/puzpuzpuz/xsync/v3"

// A BiasedMutex is a reader-writer lock that is biased towards readers: xsync's RBMutex, a form of
// BRAVO (Dice and Kogan, 2019). It is a type of this package so that an [Observer] can see it taken.
//
// While the bias is on, a reader counts itself in one of several slots, each on a cache line of its own.
// A writer revokes the bias, and waits for every slot to empty. Readers then use an ordinary
// sync.RWMutex, for seven times as long as the revocation took.
type BiasedMutex struct{ mu *xsync.RBMutex }

// NewBiasedMutex returns a free lock, with a slot for each processor.
func NewBiasedMutex() BiasedMutex { return BiasedMutex{xsync.NewRBMutex()} }

// A BiasedHold records how a [BiasedMutex] was taken, for [Thread.UnlockBiased].
type BiasedHold struct {
	slot      *xsync.RToken // nil unless a reader has used the bias
	exclusive bool
}

// LockBiased is [Thread.LockClasses] for a [BiasedMutex].
func (t *Thread) LockBiased(classes LockSet, mu BiasedMutex, exclusive bool) BiasedHold {
	switch {
	case t.hooked:
		return t.lockBiasedObserved(classes, mu, exclusive)
	case exclusive:
		mu.mu.Lock()
		return BiasedHold{exclusive: true}
	}
	return BiasedHold{slot: mu.mu.RLock()}
}

func (t *Thread) lockBiasedObserved(classes LockSet, mu BiasedMutex, exclusive bool) BiasedHold {
	hold := BiasedHold{exclusive: exclusive}
	if t.observer.LockBiased != nil {
		before := t.beginWait(overLock(classes, exclusive)) // the observer may be the one that waits
		t.observer.LockBiased(mu, exclusive)
		t.enter(before)
	}
	// A writer does not try first, since TryLock would revoke the bias and leave readers free to restore it at once.
	if !exclusive {
		var locked bool
		if locked, hold.slot = mu.mu.TryRLock(); locked {
			return hold
		}
	}
	before := t.beginWait(overLock(classes, exclusive))
	if exclusive {
		mu.mu.Lock()
	} else {
		hold.slot = mu.mu.RLock()
	}
	t.enter(before)
	return hold
}

// UnlockBiased undoes [Thread.LockBiased].
func (t *Thread) UnlockBiased(mu BiasedMutex, hold BiasedHold) {
	if hold.exclusive {
		mu.mu.Unlock()
	} else {
		mu.mu.RUnlock(hold.slot)
	}
	if t.observer.UnlockBiased != nil {
		t.observer.UnlockBiased(mu, hold.exclusive)
	}
}
