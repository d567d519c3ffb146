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
	Write(c *Cell, draft Draft) Version
	// Commit publishes the private versions and releases everything.
	Commit()
	// Abort discards the private versions and releases everything.
	Abort()
}

// A Validator is a Transaction that can tell a zombie from a sound attempt. An
// engine that is not opaque must be one.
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

// Traits are what an opened Memory guarantees. Checks hold an engine to them,
// and report a weakness that they declare as an expected failure.
type Traits struct {
	Acquire  Acquire
	Reads    Visibility
	Progress Progress
	// Opaque says that even an attempt that will abort sees a consistent state.
	// Otherwise only committed transactions do.
	Opaque bool
	// InPlace says that the engine only locks: bodies work on the current
	// versions, Read and Write may be bypassed, and nothing can be rolled back.
	InPlace bool
	// StarvationFree says that every transaction commits in the end, however
	// long it is and whatever the others do.
	StarvationFree bool
	// Quadratic says that an attempt's cost grows with the square of its accesses.
	Quadratic bool
	// SingleThreaded says that transactions must not overlap.
	SingleThreaded bool
}

// Acquire is when a writer takes ownership of an object.
type Acquire string

// The acquire times. The lock baselines acquire UpFront, before the body.
const (
	Eager   Acquire = "eager"
	Lazy    Acquire = "lazy"
	UpFront Acquire = "up-front"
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

// A Cause is why an attempt was aborted. Engines may add their own.
type Cause string

const (
	// CauseReadWrite is giving way in a conflict between a reader and a writer.
	CauseReadWrite Cause = "read-write"
	// CauseWriteWrite is giving way in a conflict between two writers.
	CauseWriteWrite Cause = "write-write"
	// CauseStale is meeting a version newer than a snapshot that cannot move.
	CauseStale Cause = "stale"
	// CauseValidation is finding that something read has changed since.
	CauseValidation Cause = "validation"
	// CauseKilled is being aborted by a rival.
	CauseKilled Cause = "killed"
	// CauseZombie is an error, a panic or an overlong run on an inconsistent state.
	CauseZombie Cause = "zombie"
	// CauseConflict is any conflict that an adapted STM reports.
	CauseConflict Cause = "conflict"
)
