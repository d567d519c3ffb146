// Package conformance holds the checks of an engine's semantics. Their
// transactions are small; package scenario has the huge ones.
package conformance

import "github.com/stmbench7-go/stmbench7/stmtest/internal/probe"

// Checks returns every check. Those that find a fault every time come first.
func Checks() []probe.Spec {
	alone := func(name, summary string, run func(*probe.T) string) probe.Spec {
		return probe.Spec{Name: name, Summary: summary, Run: run}
	}
	among := func(name, summary string, run func(*probe.T) string) probe.Spec {
		return probe.Spec{Name: name, Summary: summary, Run: run, Concurrent: true}
	}
	return []probe.Spec{
		alone("own-writes", "a transaction reads its own writes and commits them, zero and nil values too", ownWrites),
		alone("alone", "random transactions, one at a time, agree with a plain array and never abort", sequential),
		alone("rollback-error", "an error undoes the writes and leaves nothing locked", rollback(returnError)),
		alone("rollback-panic", "so does a panic, in the body or in a Clone", rollback(panicInBody, panicInClone)),
		alone("rollback-goexit", "so does runtime.Goexit", rollback(goexit)),
		alone("cancel", "a context that ends stops a transaction, before or during its body", rollback(cancelBefore, cancelDuring)),
		among("cancel-wait", "a transaction that waits for another can be cancelled", cancelWait),
		among("lost-update", "of two overlapping updates of a Var, one sees the other", serializable(lostUpdates)),
		among("write-skew", "two transactions cannot each overwrite what the other read", serializable(writeSkews)),
		among("dirty-read", "nobody commits on a write that was not committed", serializable(dirtyReads)),
		among("torn-commit", "a transaction that commits, or returns its own error, saw one state", serializable(tornReads)),
		among("torn-attempt", "so did an attempt that aborts (opacity)", tornAttempts),
		among("zombie", "a panic or an endless loop on torn state never reaches the caller", zombies),
		among("fresh-attempt", "an aborted attempt leaves nothing to the next", serializable(retries)),
		among("fresh-transaction", "a transaction leaves nothing to the next", serializable(successions())),
		among("stable-view", "a version does not change while a reader holds it", stableView),
		alone("garbage", "the engine keeps no user data alive", garbage),
		alone("goroutines", "transactions leave no goroutines behind", goroutines),
		among("history", "random concurrent transactions have no dependency cycle", randomHistory),
		among("preemption", "nor when goroutines yield between the engine's atomic operations", preemptedHistory),
		among("bank", "concurrent transfers keep the total, in every audit", bank),
		among("wide-commit", "a commit of many writes appears all at once", wideCommit),
		alone("oo7", "concurrent OO7 keeps its invariants and matches a sequential replay", concurrentOO7),
	}
}
