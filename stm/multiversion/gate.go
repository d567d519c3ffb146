package multiversion

import (
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
)

// The gate lets the irrevocable updater of the engine adaptive run alone. Every other attempt announces
// itself in its presence word, and then looks at the gate. The irrevocable updater shuts the gate, and
// then looks at the presence words. So at least one of the two sees the other.
//
// Invariant: an attempt waits at the gate for at most one updater. Otherwise a queue of huge updaters
// would starve it. A waiting attempt shows the turn at which it found the gate shut. The next updater
// to shut the gate has a later turn, and so treats the attempt as already inside.

const causeAlone stm.Cause = "alone"

type gate struct {
	participants parts.Roster[*participant]
	// turn counts the shuttings and the openings, and so is odd while the gate is shut.
	turn parts.Clock
	// keeper is the latest attempt to have shut the gate. It serves only to name the rival to
	// observers.
	keeper atomic.Pointer[stm.Attempt]
}

// A presence word is 0 while its thread has no attempt at or inside the gate. Otherwise its low bits
// hold the attempt's role. If the attempt found the gate shut, the higher bits hold that turn.
const (
	reading = 1 + iota
	updating

	roleBits = 2
)

// A participant is one thread's state at the gate.
type participant struct {
	*gate
	thread *stm.Thread
	shutAt uint64 // the turn, while this thread keeps the gate shut
	_      [64]byte
	// presence is read by whoever shuts the gate.
	presence stm.Word
	_        [64]byte
}

func (g *gate) enrol(v *participant, t *stm.Thread) {
	v.gate, v.thread = g, t
	g.participants.Add(v)
}

func (v *participant) enter(readOnly bool) {
	t, role := v.thread, uint64(updating)
	if readOnly {
		role = reading
	}
	v.presence.Store(t, role)
	turn := v.turn.Load(t)
	if turn%2 == 0 {
		return
	}
	v.presence.Store(t, turn<<roleBits|role)
	t.AwaitOn(overGate(*v.keeper.Load()), func() bool { return v.turn.Load(t) != turn })
}

func overGate(rival stm.Attempt) stm.Conflict {
	return stm.Conflict{Cause: causeAlone, Object: "gate", Rival: rival}
}

// unaccompanied reports whether no other attempt was running a moment ago.
func (v *participant) unaccompanied() bool {
	for peer := range v.participants.Peers(v.thread) {
		if peer.presence.Load(v.thread) != 0 {
			return false
		}
	}
	return true
}

// shut returns when no other attempt is inside. The updaters inside may be waiting for the caller, so
// shut aborts them. Only the holder of the token may call it.
func (v *participant) shut() {
	t := v.thread
	v.keeper.Store(new(t.Attempt()))
	v.shutAt = v.turn.Add(t, 1)
	for peer := range v.participants.Peers(t) {
		for {
			// The peer's attempt is loaded before its presence. So if that attempt is still active, the
			// presence belongs to it.
			conflict := overGate(t.AttemptOf(peer.thread.ID()))
			presence := peer.presence.Load(t)
			if presence == 0 || presence>>roleBits == v.shutAt {
				break
			}
			if presence&updating != 0 {
				t.Kill(conflict)
			}
			t.AwaitOn(conflict, func() bool { return peer.presence.Load(t) != presence || conflict.Rival.Status(t) == stm.Over })
		}
	}
}

// reopen undoes shut, if it was called.
func (v *participant) reopen() {
	if v.shutAt != 0 {
		v.turn.StoreRelease(v.thread, v.shutAt+1)
		v.shutAt = 0
	}
}

func (v *participant) leave() {
	v.reopen()
	v.presence.StoreRelease(v.thread, 0)
}
