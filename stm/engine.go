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

// A Transaction is an engine's descriptor. Each attempt is Begin, any number of
// Reads and Writes, and then a Commit that returns or else an Abort.
//
// Every method but Abort may end the attempt by calling [Thread.Abort], or any
// other Thread method that unwinds. Abort follows in each such case, and must
// cope with whatever state that left.
type Transaction interface {
	// Begin starts an attempt. A read-only one gets no Write.
	Begin(readOnly bool)
	// Read returns the version of c that the attempt sees: its own if it wrote c.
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

// A Validator is a Transaction that can tell a zombie from a sound attempt. An
// engine whose isolation allows zombies must be one. If it also has a method "Invalidated() Conflict",
// that tells an [Observer] why the latest Validate failed.
type Validator interface {
	// Validate reports whether all that the attempt has read is one consistent state.
	Validate() bool
}

// A Stamper is a Transaction that knows its place in the serialization order.
// [WithStamps] needs it.
type Stamper interface {
	// Stamp is called after Commit. For a transaction that wrote, it returns a
	// number above zero, unique, and rising in serialization order. For one that
	// did not, it returns a number n such that the transaction saw exactly the
	// commits stamped n or lower.
	Stamp() uint64
}

// Identify names the descriptor that the engine is about to return from
// NewTransaction, which must be a pointer. If the thread is given another, then a
// wrapper stands in front of the engine. No access is then bypassed, so the wrapper
// sees them all, and x stays the [Validator] unless the wrapper is one.
func (t *Thread) Identify(x Transaction) {
	t.identified = x
	if v, ok := x.(Validator); ok {
		t.validator = v
	}
}
