// Package faulty registers the seeded faults: working STMs with one realistic
// flaw each, which show that the checks can fail. They are hidden engines, named
// faulty-NAME, and include those of package reported. Import the package for its side effect:
//
//	import _ "github.com/stmbench7-go/stmbench7/stmtest/faulty"
package faulty

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty/reported"
)

// A flaw is one way to spoil the engine. The empty flaw leaves it sound.
type flaw string

// The five flaws that show only in large transactions. A crash scenario finds them at a scale of 0.1 or more.
var (
	threadBudget     = seed(inEngine, "thread-budget", "each thread has 16 MB for its logs and private versions")
	fatObjects       = seed(inEngine, "fat-objects", "each object carries a 4 kB table with a slot for every possible thread")
	recycledVersions = seed(inEngine, "recycled-versions", "a commit that overflows its limbo list recycles old versions while readers still hold them")
	cappedLog        = seed(inEngine, "capped-log", "a log cannot grow past 1 MB")
	droppedReads     = seed(inEngine, "dropped-reads", "reads are dropped silently once the read log is full")
)

// Kinds that have been reported against real STMs.
var (
	lateValidation  = seed(inEngine, "late-validation", "reads are not validated until commit, yet it claims to be opaque")
	noValidation    = seed(inEngine, "no-validation", "the read set is not validated at commit")
	earlyUnlock     = seed(inEngine, "early-unlock", "locks are released before the write-back")
	nilWrite        = seed(inEngine, "nil-write", "a write of nil is taken for no write")
	ownLock         = seed(inEngine, "own-lock", "validation takes the transaction's own lock for a conflict")
	panicLocks      = seed(inEngine, "panic-locks", "locks are kept after a panic")
	leftoverWrite   = seed(inEngine, "leftover-write", "an aborted attempt's writes are committed by the next")
	staleDescriptor = seed(inEngine, "stale-descriptor", "a pooled descriptor keeps the read-only flag of the transaction before")
	fixedGrowth     = seed(inEngine, "fixed-growth", "logs grow by a fixed step")
	logLeak         = seed(inEngine, "log-leak", "logs are cut short but not cleared, and keep user data alive")
)

// Flaws of collisions, age and progress.
var (
	hashKey         = seed(inEngine, "hash-key", "the attempt's own writes are found by the cell's hash")
	versionKey      = seed(inEngine, "version-key", "the read set leaves out a version that it has, though another cell may share it")
	shortVersion    = seed(inEngine, "short-version", "a cell keeps only 20 bits of its version number")
	restoredVersion = seed(inEngine, "restored-version", "writes go through at once, and an abort restores the old version number")
	endlessRetry    = seed(inEngine, "endless-retry", "an attempt whose log is full restarts, and fills it again")
	endlessWait     = seed(inEngine, "endless-wait", "an attempt whose log is full waits for room that nobody will make")
	politeWriter    = seed(inFallback, "polite-writer", "a writer gives way to readers for ever, yet it claims to be starvation-free")
	learnedLocks    = seed(inFallback, "learned-locks", "after ten losses an attempt may use only the Vars of those before it, so a fresh Var never commits")
)

// Flaws of counters, of what a conflict leaves behind, of waiting, and of the weaker levels of isolation.
var (
	shortEpoch      = seed(inEngine, "short-epoch", "the index of own writes is emptied by advancing a number of 16 bits")
	shortCount      = seed(inGate, "short-count", "the readers are counted in 8 bits, so a writer takes 256 of them for none")
	keptReads       = seed(inEngine, "kept-reads", "the read set of the latest attempt to lose a conflict is kept for good")
	keptSnapshot    = seed(inEngine, "kept-snapshot", "the transaction after one that lost a conflict begins with the old snapshot")
	earlySnapshot   = seed(inFallback, "early-snapshot", "an irrevocable attempt reads the clock before it shuts the others out, yet it claims to be starvation-free")
	youngerReader   = seed(inFallback, "younger-reader", "a writer gives way to any reader that began during its attempt, yet it claims to be starvation-free")
	deafGate        = seed(inFallback, "deaf-gate", "a transaction that waits for an irrevocable one before it begins cannot be cancelled")
	snapshotWrite   = seed(inSnapshots, "snapshot-write", "it claims snapshot isolation, but a write takes over a version that is newer than the snapshot")
	tictocOrder     = seed(inTicToc, "tictoc-order", "a TicToc claims strict serializability, though its timestamps can go against real time")
	tictocExtension = seed(inTicToc, "tictoc-extension", "a TicToc validates a read without extending the time for which it holds")
)

// Flaws of an adapted library.
var (
	blindWrite       = seed(inLibrary, "blind-write", "a library panics on a write that no read precedes")
	keptMutex        = seed(inLibrary, "kept-mutex", "a library never rolls back, and keeps its mutex after a panic")
	falseRollback    = seed(inLibrary, "false-rollback", "a library commits an attempt that returned an error, yet declares that it rolls back")
	swallowedPanic   = seed(inLibrary, "swallowed-panic", "a library swallows a body's panic and runs it again")
	lateStore        = seed(inLibrary, "late-store", "a library commits, with the next attempt, what one stored after its Load had failed")
	libraryNoRecheck = seed(inLibrary, "library-no-recheck", "a library's Load does not recheck the lock word after loading the value")
	lostWakeUp       = seed(inLibrary, "lost-wake-up", "a library's waiter misses a write between its read and its sleep")
	silentWrite      = seed(inLibrary, "silent-write", "a library's outside write wakes no waiter")
	unversionedWrite = seed(inLibrary, "unversioned-write", "a library's outside write keeps the version number, so validation misses it")
	staleWaiter      = seed(inLibrary, "stale-waiter", "a library's waiter stays registered after a panic")
	branchWrites     = seed(inLibrary, "branch-writes", "a library keeps the writes of an abandoned branch")
	branchReads      = seed(inLibrary, "branch-reads", "a library forgets the reads of an abandoned branch")
	parentWrites     = seed(inLibrary, "parent-writes", "a library's abandoned branch undoes its parent's writes too")
	branchUpdates    = seed(inLibrary, "branch-updates", "a library forgets those reads of an abandoned branch that the branch also wrote")
	rerunWaiter      = seed(inLibrary, "rerun-waiter", "a library's waiter that has committed is run again by a write to another variable that it waited on")
	lingeringWaiter  = seed(inLibrary, "lingering-waiter", "a library's waiter stays registered on each variable that has not changed")
	tornOutside      = seed(inLibraryWithNoPoints, "torn-outside", "a library with no points reads from outside with no look at the lock")
	deafSleeper      = seed(inLibrary, "deaf-sleeper", "a library's sleeper does not notice that its context has ended")
	lostTimeout      = seed(inLibrary, "lost-timeout", "a library's sleeper has no time limit once it has been woken for nothing")
	earlyHook        = seed(inLibrary, "early-hook", "a library calls the commit hooks before it validates")
	_                = seed(inPrivatizingLibrary, "no-quiescence", "a library claims to be privatization-safe, but a commit does not wait for older attempts")
)

// seed registers the STM that the function in builds with the flaw f.
func seed(in func(flaw) stm.Definition, f flaw, summary string) flaw {
	d := in(f)
	d.Summary, d.Hidden = summary, true
	stm.Register(d)
	return f
}

func (f flaw) name() string { return "faulty-" + string(f) }

func inEngine(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), DefaultManager: "backoff", New: func(stm.Settings) stm.Engine { return &engine{flaw: f} }}
}

func inFallback(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), DefaultManager: "backoff", New: func(stm.Settings) stm.Engine { return &fallback{engine: new(engine), flaw: f} }}
}

func inSnapshots(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), DefaultManager: "backoff", New: func(stm.Settings) stm.Engine { return &engine{flaw: f, snapshots: true} }}
}

func inGate(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), Waits: true, New: func(stm.Settings) stm.Engine { return &gate{flaw: f} }}
}

func inTicToc(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), DefaultManager: "backoff", New: func(stm.Settings) stm.Engine { return tictoc{f} }}
}

func inLibrary(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, &library{flaw: f, points: s.Points}) }}
}

func inLibraryWithNoPoints(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, &library{flaw: f}) }}
}

func inPrivatizingLibrary(f flaw) stm.Definition {
	return stm.Definition{Name: f.name(), New: func(s stm.Settings) stm.Engine {
		return stm.Adapt(s, privatizing{&library{flaw: f, points: s.Points, quiesces: f == ""}})
	}}
}

// Sound returns the STMs that the flaws are seeded in, with no flaw. They are not registered.
// Among them are a TicToc, which is only serializable, and an engine with snapshot isolation.
func Sound() (all []stm.Definition) {
	for _, base := range []struct {
		name string
		in   func(flaw) stm.Definition
	}{
		{"engine", inEngine}, {"fallback", inFallback}, {"gate", inGate}, {"snapshots", inSnapshots},
		{"tictoc", inTicToc}, {"library", inLibrary}, {"privatizing", inPrivatizingLibrary},
	} {
		d := base.in("")
		d.Name = "sound-" + base.name
		all = append(all, d)
	}
	return append(all, reported.Sound()...)
}

// SizeFaults names the engines with the five flaws that the STMBench7 study found
// in real STMs. They pass every conformance check and microbenchmark, and fail
// only in large transactions.
func SizeFaults() []string {
	return []string{threadBudget.name(), fatObjects.name(), recycledVersions.name(), cappedLog.name(), droppedReads.name()}
}
