package stm

import (
	"math"
	"slices"
	"weak"
)

// Recycling reuses the buffers of [Recycler] values, by epoch-based reclamation. It lies outside the
// engines, so it serves them all alike, adapted STMs too.
//
// A transaction announces the Memory's epoch in Thread.since before it reads anything. When an attempt
// ends, it advances the epoch, and puts its dead versions in limbo under the new epoch. If the attempt
// committed, the dead versions are those that it replaced. Otherwise they are its private versions.
//
// The versions leave limbo once every running transaction has announced that epoch or a later one. All
// those transactions began after the versions died, so none can see them.
//
// Only the buffers are reused. The Version itself is new each time, so engines
// can still compare versions.

// announceEpoch precedes an attempt. A release store is enough: a thread that does not see the store
// yet sees an earlier epoch, which only delays recycling.
func (t *Thread) announceEpoch() { t.since.Store(t.memory.threads.epoch.Load()) }

// limboSlack is how many versions a list may hold beyond the most that one attempt has ever needed. It
// bounds what piles up while a long transaction holds the epoch back.
const limboSlack = 4

// A limbo is one thread's dead versions.
type limbo struct {
	// kept is weak, so that the collector empties the limbo of a thread at rest.
	kept weak.Pointer[limboLists]

	// These belong to the current attempt.
	held *limboLists
	made replacedVersion // the latest copy, until it is confirmed
}

type limboLists struct {
	byKind    []*limboList
	confirmed []replacedVersion // by the current attempt
}

// A replacedVersion is a version and the private one that is to replace it.
type replacedVersion struct {
	list     *limboList
	old, own Version
}

// A limboList holds the dead versions of one type.
type limboList struct {
	kind    kind
	free    []Version     // newest last, as the most likely to be in the cache
	waiting []deadVersion // oldest first
	taken   int           // by the current attempt
	misses  int           // how many of those takes found no free version
	room    int
}

type deadVersion struct {
	version Version
	epoch   uint64
}

func (l *limbo) listFor(k kind) *limboList {
	if l.held == nil {
		l.open()
	}
	for _, list := range l.held.byKind {
		if list.kind == k {
			return list
		}
	}
	list := &limboList{kind: k}
	l.held.byKind = append(l.held.byKind, list)
	return list
}

func (l *limbo) open() {
	l.held = l.kept.Value()
	if l.held == nil {
		l.held = new(limboLists)
		l.kept = weak.Make(l.held)
	}
	for _, list := range l.held.byKind {
		list.taken, list.misses = 0, 0
	}
}

func (l *limboList) take(t *Thread) (spare Version, ok bool) {
	l.taken++
	l.room = max(l.room, l.taken+limboSlack)
	// release looks at every thread, which is slow. So an attempt calls it only each time that its
	// misses double.
	if len(l.waiting) > 0 && l.misses&(l.misses-1) == 0 && (len(l.free) == 0 || l.taken == 1) {
		l.release(t)
	}
	last := len(l.free) - 1
	if last < 0 {
		l.misses++
		return Version{}, false
	}
	spare, l.free[last], l.free = l.free[last], Version{}, l.free[:last]
	return spare, true
}

// release frees whatever has waited long enough.
func (l *limboList) release(t *Thread) {
	oldest, active := uint64(math.MaxUint64), t.ActiveIDs()
	all := t.memory.threads.list()
	for _, id := range active {
		if peer := all[id]; peer.borrowed() {
			oldest = min(oldest, peer.since.Load())
		}
	}
	n := 0
	for ; n < len(l.waiting) && l.waiting[n].epoch <= oldest; n++ {
		l.free = append(l.free, l.waiting[n].version)
	}
	l.waiting = slices.Delete(l.waiting, 0, n)
}

// confirm records the latest copy if Write has returned that copy. The test is needed because an
// engine may make a copy and then drop it.
func (l *limbo) confirm(own Version) {
	if l.held != nil && l.made.own == own {
		l.held.confirmed = append(l.held.confirmed, l.made)
		l.made = replacedVersion{}
	}
}

// close puts in limbo the versions that an attempt has made dead.
func (l *limbo) close(m *Memory, committed bool) {
	epoch, held := m.threads.epoch.Add(1), l.held
	for _, r := range held.confirmed {
		dead := r.own
		if committed {
			dead = r.old
		}
		if list := r.list; len(list.free)+len(list.waiting) < list.room {
			list.waiting = append(list.waiting, deadVersion{dead, epoch})
		}
	}
	clear(held.confirmed)
	l.held, l.made, held.confirmed = nil, replacedVersion{}, held.confirmed[:0]
	if cap(held.confirmed) > 1<<12 {
		held.confirmed = nil
	}
}
