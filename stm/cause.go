package stm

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

// A Conflict is a cause with what the engine knows about it.
type Conflict struct {
	Cause Cause
	// Cell is what the conflict is over, or nil.
	Cell *Cell
	// Rival is the attempt on the other side, or the zero Attempt.
	Rival Attempt
}
