package stm

import (
	"sync"
	"time"

	"github.com/stmbench7-go/stmbench7/contention"
)

// An Observer hears what one thread does, on any engine. The schedule explorer and the
// checking mode are observers. Any field may be nil, and later releases may add more.
//
// Each function is called on the goroutine that has borrowed the thread, so the thread stands still
// until the function returns. Setting Step, Read, Write or Copy sends every access down the slow path,
// which takes the same steps as the fast path. A thread with no observer pays nothing on the fast
// path, and only a test for nil at each other event.
type Observer struct {
	// Begin precedes an attempt.
	Begin func(readOnly bool)
	// Read and Write follow each access by the body, with the version that it got.
	Read, Write func(Access)
	// Copy precedes the making of a private version, and gets the version to be replaced. Copy also
	// follows the saving of a value in the undo log, and then gets the saved value.
	Copy func(Access)
	// Advance follows every hundred or so accesses of an attempt that can be rolled back. It shows
	// that a long body is making progress, and leaves the accesses on their fast path. A panic in
	// Advance, Read, Write or Copy counts as the body's.
	Advance func()
	// End follows an attempt, once the engine holds nothing. lost is the conflict that aborted the
	// attempt. It has no Cause if the attempt committed or ended for another reason.
	End func(committed bool, lost Conflict)

	// Conflict follows each decision on a conflict with a known rival.
	Conflict func(Conflict, contention.Decision)
	// Phase follows each stretch of a phase, with its length. Stretches do not
	// overlap, and together they cover the transaction.
	Phase func(phase Phase, length time.Duration)
	// Lock precedes a [Thread.LockMutex], and Unlock follows a [Thread.UnlockMutex].
	Lock, Unlock func(mu *sync.RWMutex, exclusive bool)
	// LockBiased and UnlockBiased are the same for a [BiasedMutex].
	LockBiased, UnlockBiased func(mu BiasedMutex, exclusive bool)

	// Step precedes each access by the engine to shared memory. Two steps commute unless
	// they name the same object and one writes. The object is a pointer: to the word
	// or [StampCounter] accessed, or to the Memory for its contention manager. A step whose
	// object is nil may access anything.
	Step func(object any, write bool)
	// PrivateWork hears of each [Thread.PrivateWork].
	PrivateWork func(words int)
	// Array hears of each [Thread.DeclareArray].
	Array func(words []Word)

	// Pause takes the place of the wait policy, for one round of a wait. It reports whether the wait's
	// remaining time, Pause.Left, has now passed.
	Pause func(Pause) (expired bool)
	// Now takes the place of the monotonic clock, and Random of a random number in [0, n).
	// Engines and managers have no other source of either.
	Now    func() time.Duration
	Random func(n int64) int64

	// returned is the checking mode's. It follows a body that returned, with or without
	// an error, in an attempt that has not been aborted. Its panic counts as the body's.
	returned func()
}

// A Pause is one round of a wait, after which the thread looks again at what it waits for.
type Pause struct {
	// Round counts the earlier pauses of this wait.
	Round int
	// Left is how long the wait may still last, or [contention.UntilDone].
	Left time.Duration
}

// Nap returns how long the policy [contention.Park] sleeps.
func (p Pause) Nap() time.Duration {
	return max(min(time.Microsecond<<min(p.Round, 10), longestNap, p.Left), time.Microsecond)
}

// An Access is one version of one cell.
type Access struct {
	Cell    *Cell
	Version Version
	draft   Draft
}

// Value returns the *T behind the version.
func (a Access) Value() any { return a.draft.Value(a.Version) }

// A Phase is what a thread is doing for its transaction.
type Phase string

const (
	// PhaseBody is the body, with the engine's Begin, Read and Write.
	PhaseBody Phase = "body"
	// PhaseValidation is [Thread.Validating], during the body or the commit.
	PhaseValidation Phase = "validation"
	// PhaseCommit is the engine's Commit.
	PhaseCommit Phase = "commit"
	// PhaseRollback is the engine's Abort.
	PhaseRollback Phase = "rollback"
	// PhaseWait is a wait inside an attempt, for a rival or for a lock.
	PhaseWait Phase = "wait"
	// PhaseBackoff is the time between two attempts.
	PhaseBackoff Phase = "backoff"

	betweenTransactions Phase = ""
)

// WithObserver gives each thread the observer that observe returns for it. observe is called before
// the engine's NewTransaction, and never concurrently. If there are several observers, each hears
// every event, in order. Pause, Now and Random each come from the last observer that sets the field.
func WithObserver(observe func(*Thread) Observer) Option {
	return func(o *options) { o.observers = append(o.observers, observe) }
}

// WithThreadIDs lets a tool choose the thread of each transaction, which otherwise takes any free
// thread. id is called on the transaction's goroutine, and returns the ID of the thread to use. IDs
// must be small numbers, and no two transactions may use the same ID at once. The option turns
// recycling off.
func WithThreadIDs(id func() int) Option { return func(o *options) { o.threadID = id } }

// add merges next into o, so that calling o's functions calls next's too.
func (o *Observer) add(next Observer) {
	o.Begin, o.Read = chain(o.Begin, next.Begin), chain(o.Read, next.Read)
	o.Write, o.Copy = chain(o.Write, next.Write), chain(o.Copy, next.Copy)
	o.End, o.Conflict = chain2(o.End, next.End), chain2(o.Conflict, next.Conflict)
	o.Phase, o.Step = chain2(o.Phase, next.Phase), chain2(o.Step, next.Step)
	o.Lock, o.Unlock = chain2(o.Lock, next.Lock), chain2(o.Unlock, next.Unlock)
	o.LockBiased, o.UnlockBiased = chain2(o.LockBiased, next.LockBiased), chain2(o.UnlockBiased, next.UnlockBiased)
	o.Advance, o.returned = chain0(o.Advance, next.Advance), chain0(o.returned, next.returned)
	o.PrivateWork, o.Array = chain(o.PrivateWork, next.PrivateWork), chain(o.Array, next.Array)
	if next.Pause != nil {
		o.Pause = next.Pause
	}
	if next.Now != nil {
		o.Now = next.Now
	}
	if next.Random != nil {
		o.Random = next.Random
	}
}

func chain0(first, then func()) func() {
	switch {
	case first == nil:
		return then
	case then == nil:
		return first
	}
	return func() { first(); then() }
}

func chain[A any](first, then func(A)) func(A) {
	switch {
	case first == nil:
		return then
	case then == nil:
		return first
	}
	return func(a A) { first(a); then(a) }
}

func chain2[A, B any](first, then func(A, B)) func(A, B) {
	switch {
	case first == nil:
		return then
	case then == nil:
		return first
	}
	return func(a A, b B) { first(a, b); then(a, b) }
}

// enter begins a stretch of a phase, and returns the phase that it interrupts.
func (t *Thread) enter(next Phase) (before Phase) {
	if t.observer.Phase != nil {
		before = t.changePhase(next)
	}
	return before
}

func (t *Thread) changePhase(next Phase) (before Phase) { return t.changePhaseAt(next, t.now()) }

func (t *Thread) changePhaseAt(next Phase, now time.Duration) (before Phase) {
	before, began := t.phase, t.phaseBegan
	t.phase, t.phaseBegan = next, now
	if before != betweenTransactions {
		t.observer.Phase(before, t.phaseBegan-began)
	}
	return before
}

// beginWait enters PhaseWait, and records c as what the thread waits for.
func (t *Thread) beginWait(c *Conflict) (before Phase) {
	if t.observer.Phase != nil {
		before, t.awaited = t.changePhase(PhaseWait), *c
	}
	return before
}

// Awaited returns what the latest stretch of [PhaseWait] was for, as far as the engine
// has said. It is for [Observer.Phase] to call.
func (t *Thread) Awaited() Conflict { return t.withType(t.awaited) }

// Validating calls validate, and tells an observer that the time went to validation.
func (t *Thread) Validating(validate func()) {
	before := t.enter(PhaseValidation)
	validate()
	t.enter(before)
}

func (t *Thread) observeWrite(a Access) {
	if t.observer.Write != nil {
		t.observer.Write(a)
	}
}

// observedDraft returns a draft that tells the observer of each copy, if it asks.
func (t *Thread) observedDraft(c *Cell, draft Draft) Draft {
	if t.observer.Copy == nil {
		return draft
	}
	return copyObserver{draft, c, t.observer.Copy}
}

type copyObserver struct {
	Draft
	cell    *Cell
	observe func(Access)
}

func (d copyObserver) From(current Version) Version {
	d.observe(Access{d.cell, current, d.Draft})
	return d.Draft.From(current)
}
