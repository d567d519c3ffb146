// Package faulty registers the seeded faults: working STMs with one realistic
// flaw each, which show that the checks can fail. They are hidden engines, named
// faulty-NAME. Import the package for its side effect:
//
//	import _ "github.com/stmbench7-go/stmbench7/stmtest/faulty"
package faulty

import "github.com/stmbench7-go/stmbench7/stm"

// A flaw is one way to spoil the engine. The empty flaw leaves it sound.
type flaw string

// The five that show only in large transactions.
const (
	threadBudget     flaw = "thread-budget"
	fatObjects       flaw = "fat-objects"
	recycledVersions flaw = "recycled-versions"
	cappedLog        flaw = "capped-log"
	droppedReads     flaw = "dropped-reads"
)

// Kinds that have been reported against real STMs.
const (
	lateValidation  flaw = "late-validation"
	noValidation    flaw = "no-validation"
	earlyUnlock     flaw = "early-unlock"
	nilWrite        flaw = "nil-write"
	ownLock         flaw = "own-lock"
	panicLocks      flaw = "panic-locks"
	leftoverWrite   flaw = "leftover-write"
	staleDescriptor flaw = "stale-descriptor"
	fixedGrowth     flaw = "fixed-growth"
	logLeak         flaw = "log-leak"
)

var flaws = map[flaw]string{
	threadBudget:     "each thread has 16 MB for its logs and private versions",
	fatObjects:       "each object carries a 4 kB table with a slot for every possible thread",
	recycledVersions: "a commit that overflows its limbo list recycles old versions while readers still hold them",
	cappedLog:        "a log cannot grow past 1 MB",
	droppedReads:     "reads are dropped silently once the read log is full",
	lateValidation:   "reads are not validated until commit, yet it claims to be opaque",
	noValidation:     "the read set is not validated at commit",
	earlyUnlock:      "locks are released before the write-back",
	nilWrite:         "a write of nil is taken for no write",
	ownLock:          "validation takes the transaction's own lock for a conflict",
	panicLocks:       "locks are kept after a panic",
	leftoverWrite:    "an aborted attempt's writes are committed by the next",
	staleDescriptor:  "a pooled descriptor keeps the read-only flag of the transaction before",
	fixedGrowth:      "logs grow by a fixed step",
	logLeak:          "logs are cut short but not cleared, and keep user data alive",
}

func init() {
	for f := range flaws {
		stm.Register(f.definition())
	}
}

func (f flaw) definition() stm.Definition {
	return stm.Definition{
		Name: "faulty-" + string(f), Summary: flaws[f], Hidden: true, DefaultManager: "backoff",
		New: func(stm.Settings) stm.Engine { return &engine{flaw: f} },
	}
}

// SizeFaults names the engines with the five flaws that the STMBench7 study found
// in real STMs. They pass every conformance check and microbenchmark, and fail
// only in large transactions.
func SizeFaults() []string {
	var names []string
	for _, f := range []flaw{threadBudget, fatObjects, recycledVersions, cappedLog, droppedReads} {
		names = append(names, f.definition().Name)
	}
	return names
}
