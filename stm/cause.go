package stm

import "reflect"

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
	// CauseNewVars is not a conflict. An attempt on an adapted STM has used up the variables that were
	// made ahead for new Vars. It restarts because [Adapter.NewVar] cannot be called inside an
	// attempt.
	CauseNewVars Cause = "new-vars"
)

// A Conflict is a cause with what the engine knows about it.
type Conflict struct {
	Cause Cause
	// Cell is what the conflict is over, or nil.
	Cell *Cell
	// Rival is the attempt on the other side, or the zero Attempt.
	Rival Attempt
	// False marks a false conflict: the rival did not want Cell, but another cell that shares Cell's
	// lock.
	False bool
	// Object names what the conflict is over, if that is something of the engine's own, such as a
	// global lock. Lock has the lock classes that the conflict is over, if any.
	Object string
	Lock   LockSet
	// Type is the T of the cell's Var. It is set under [WithProvenance], and not by engines.
	Type reflect.Type
}
