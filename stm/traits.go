package stm

import (
	"cmp"
	"fmt"
)

// Traits are what an opened Memory guarantees. The test kit holds an engine to its traits. If the
// traits declare a weakness, the kit reports a failure due to that weakness as expected.
type Traits struct {
	Acquire  Acquire
	Reads    Visibility
	Progress Progress
	// Isolation is the level that the test kit judges the engine by. If it is empty, it is
	// [Opacity] for an engine that sets Opaque, and [StrictSerializability] for any other.
	Isolation Isolation
	// Opaque says that the isolation is [Opacity].
	Opaque bool
	// InPlace is for an engine that only takes locks, whose Read and Write just return the current
	// version. Accesses may then go straight to the value, and only a body's first Write must reach
	// the engine. InPlace implies WritesInPlace and NoRollback. A lock baseline that needs its Read
	// and Write to be called sets those two traits instead.
	InPlace bool
	// WritesInPlace says that bodies change the current versions. So no version is
	// shared between cells, and none is recycled.
	WritesInPlace bool
	// UndoLog says that bodies change current versions only by [Thread.WriteInPlace]. It implies
	// WritesInPlace, so no two cells share a version. But versions are still recycled.
	UndoLog bool
	// NoRollback says that a body cannot be undone, and so is never aborted or cancelled. Such an
	// engine is a lock baseline and not an STM, and reports take their speed-ups against lock
	// baselines.
	NoRollback bool
	// StarvationFree says that every transaction commits in the end, however
	// long it is and whatever the others do.
	StarvationFree bool
	// Quadratic says that an attempt's cost grows with the square of its accesses.
	Quadratic bool
	// SingleThreaded says that transactions must not overlap.
	SingleThreaded bool
	// LoneRestarts is how many times a transaction may restart when it has no rival. For example, an
	// STM may begin each transaction as a reader, and restart it at its first write.
	LoneRestarts int
	// RollsBack says that an [Adapter]'s STM itself drops the writes of an attempt that returns
	// an error or panics. A native engine does that in Abort, and need not say so.
	RollsBack bool
}

// complete adds what the declared traits imply.
func (t Traits) complete() (Traits, error) {
	implied := StrictSerializability
	if t.Opaque {
		implied = Opacity
	}
	switch t.Isolation = cmp.Or(t.Isolation, implied); t.Isolation {
	case Opacity:
		t.Opaque = true
	case StrictSerializability, Serializability, SnapshotIsolation:
		if t.Opaque {
			return t, fmt.Errorf("it sets Opaque, but its Isolation is %s", t.Isolation)
		}
	default:
		return t, fmt.Errorf("its Isolation is %q, which is none of the four levels", t.Isolation)
	}
	if t.InPlace {
		t.WritesInPlace, t.NoRollback = true, true
	}
	t.WritesInPlace = t.WritesInPlace || t.UndoLog
	return t, nil
}

// An Isolation says which results concurrent transactions may have.
type Isolation string

const (
	// Opacity is StrictSerializability for every attempt, even one that will abort.
	Opacity Isolation = "opacity"
	// StrictSerializability says that each committed transaction seems to happen at one
	// moment between its call and its return.
	StrictSerializability Isolation = "strict serializability"
	// Serializability says that committed transactions seem to happen one after another. Their order
	// may go against real time, as in TicToc. A transaction that runs alone still sees all earlier
	// commits.
	Serializability Isolation = "serializability"
	// SnapshotIsolation says that every attempt reads the state at one moment after the transaction's
	// call. If two overlapping transactions write the same Var, only one commits. Write skew is
	// allowed.
	SnapshotIsolation Isolation = "snapshot isolation"
)

// AllowsZombies reports whether an attempt that will abort may see a state that never existed.
func (i Isolation) AllowsZombies() bool { return i == StrictSerializability || i == Serializability }

// Acquire is when a writer takes ownership of an object.
type Acquire string

// The acquire times. The lock baselines acquire UpFront, before the body, and an
// Adaptive engine chooses between Eager and Lazy as it runs.
const (
	Eager    Acquire = "eager"
	Lazy     Acquire = "lazy"
	UpFront  Acquire = "up-front"
	Adaptive Acquire = "adaptive"
)

// Visibility is whether a writer can see an object's readers.
type Visibility string

// The two kinds of read.
const (
	Visible   Visibility = "visible"
	Invisible Visibility = "invisible"
)

// Progress is whether a stalled transaction can hold up the others.
type Progress string

// The progress guarantees.
const (
	Blocking        Progress = "blocking"
	ObstructionFree Progress = "obstruction-free"
)
