package stm

// An Engine is the algorithm behind one Memory, with its global state.
type Engine interface {
	// Traits declares what the engine guarantees under its Settings.
	Traits() Traits
	// NewTransaction makes the descriptor that serves all of t's transactions.
	// It is called once for each thread, never concurrently, but while other
	// threads run.
	NewTransaction(t *Thread) Transaction
}

// A Transaction is an engine's descriptor. Each attempt is a Begin, followed by any number of Reads
// and Writes. The attempt ends with a Commit that returns, or else with an Abort.
//
// Every method but Abort may end the attempt by calling [Thread.Abort], or any other Thread method
// that unwinds. The retry loop then calls Abort, which must cope with whatever state the interrupted
// method left.
type Transaction interface {
	// Begin starts an attempt. A read-only one gets no Write.
	Begin(readOnly bool)
	// Read returns the version of c that the attempt sees, which is its private version if it has
	// written c.
	Read(c *Cell) Version
	// Write returns the attempt's private version of c. The first Write of c
	// makes it with draft.From, from the version that Read would have returned.
	// An engine with [Traits.UndoLog] may return [Thread.WriteInPlace] instead.
	Write(c *Cell, draft Draft) Version
	// Commit publishes the private versions and releases everything.
	Commit()
	// Abort discards the private versions and releases everything.
	Abort()
}

// A Validator is a Transaction that can tell whether its attempt is a zombie, which has seen a state
// that never existed. An engine whose isolation allows zombies must implement it. The retry loop calls
// Validate in two cases:
//
//   - The body has returned an error or panicked. If Validate fails, the attempt restarts, and the
//     caller sees neither the error nor the panic.
//   - The attempt has made about 2²⁰ accesses, and may be in an endless loop. If Validate succeeds,
//     the body goes on, and the limit doubles.
//
// The retry loop does not call Validate before Commit, so Commit must validate for itself. It never
// calls Validate under opacity or snapshot isolation.
//
// A Validator may also have a method "Invalidated() Conflict", which tells an [Observer] why the
// latest Validate failed.
type Validator interface {
	// Validate reports whether all that the attempt has read is one consistent state.
	Validate() bool
}

// A Stamper is a Transaction that knows its place in the serialization order.
// [WithStamps] needs it, and so does the sequential replay of a benchmark. An engine with no global
// clock can keep a [StampCounter] while [Settings.Stamps] is set.
type Stamper interface {
	// Stamp is called after Commit. For a transaction that wrote, it returns a unique number above
	// zero, and these numbers rise in serialization order. For a transaction that wrote nothing, it
	// returns a number n such that the transaction saw exactly the commits stamped n or lower.
	Stamp() uint64
}

// Identify lets the thread detect a wrapper in front of the engine. An engine that uses a bypass calls
// it in NewTransaction, with the descriptor x that it is about to return. x must be a pointer.
//
// If the thread then receives a descriptor other than x, that descriptor is a wrapper. No access is
// bypassed in that case, so the wrapper sees every access. x stays the thread's [Validator], unless
// the wrapper is a Validator too.
func (t *Thread) Identify(x Transaction) {
	t.identified = x
	if v, ok := x.(Validator); ok {
		t.validator = v
	}
}
