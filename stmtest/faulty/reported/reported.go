// Package reported has ten faulty engines, each based on a public bug report or bug fix of a real STM. A
// language model that had not seen the test kit wrote them, to show how well the kit finds faults that it was
// not built around. To catch overtaking-store, the kit then gained the word kx. To catch branch-deadline, it
// gained time limits in an abandoned branch. So these ten no longer show what the kit finds unaided.
//
// Each is one of two sound STMs, an adapted library and a native multiversion engine, with one flaw
// switched on. Importing the package registers them as hidden engines.
package reported

import "github.com/stmbench7-go/stmbench7/stm"

// A flaw is the name of an engine, after "faulty-". The sound bases have the empty flaw.
type flaw string

const (
	// ZIO STM took its global lock only for a journal with writes. A reader was validated
	// without the lock, and so could pass in the middle of a rival's commit.
	// https://github.com/zio/zio/pull/1613
	unlockedReader flaw = "unlocked-reader"

	// ZIO STM could report an interruption after the transaction had committed.
	// https://github.com/zio/zio/pull/6192
	cancelledCommit flaw = "cancelled-commit"

	// cats-stm could be cancelled between two writes of a commit, or before it had woken the waiters.
	// https://github.com/TimWSpence/cats-stm/commit/e84d321fe190204a577bde9c7cd4c9aba654471c
	interruptedCommit flaw = "interrupted-commit"

	// concurrent-ruby locked a TVar, checked its earlier read of that TVar, and only then logged
	// the write. An abort at the check did not know of the lock, and left it held.
	// https://github.com/ruby-concurrency/concurrent-ruby/pull/886
	unloggedLock flaw = "unlogged-lock"

	// Kcas updated a single location without waiting for the transaction that had acquired it,
	// if that transaction's old and new values for the location were the same.
	// https://github.com/ocaml-multicore/kcas/commit/40ad1fb58861a2ce7e76d8541fdb4c5797c258a2
	overtakingStore flaw = "overtaking-store"

	// Kcas rolled back the writes of an abandoned branch, but kept its post-commit actions.
	// https://github.com/ocaml-multicore/kcas/commit/975fdaf9cd3dff81287f11e33ce2290480ac0186
	branchHooks flaw = "branch-hooks"

	// ScalaSTM forgot the limit of a branch's retryFor once a later branch had succeeded.
	// https://github.com/nbronson/scala-stm/commit/65798854498de2baf117ea144b13c4824dff16b7
	branchDeadline flaw = "branch-deadline"

	// The Rust crate stm set a waiter's flag and notified its condition variable without the mutex.
	// A notification was lost if it came between the waiter's look at the flag and its sleep.
	// https://github.com/Marthog/rust-stm/commit/bebb22365c20a7678e657443090d28f7730ec975
	earlySignal flaw = "early-signal"

	// Shielded ran all the rollback actions once for each side effect that had been registered.
	// https://github.com/jbakic/Shielded/commit/1929b8308b5055f6467d75120547aecce161138e
	repeatedHooks flaw = "repeated-hooks"

	// Shielded loaded the current read ticket and then counted itself as a reader of it.
	// In between, a rival could commit and trim the versions that the ticket needed.
	// https://github.com/jbakic/Shielded/commit/814362936716111d0100430a144d2ad5cec804d3
	lateTicket flaw = "late-ticket"
)

var faults = []stm.Definition{
	adapted(unlockedReader, "a transaction with no writes is validated without the commit lock"),
	adapted(cancelledCommit, "a transaction that has committed returns its context's error"),
	adapted(interruptedCommit, "cancellation stops a commit halfway, and the waiters are not woken"),
	adapted(unloggedLock, "a write that finds its earlier read stale leaves the variable locked"),
	adapted(overtakingStore, "an outside write does not wait for an owner that leaves the value as it was"),
	adapted(branchHooks, "an abandoned branch's commit hooks are called"),
	adapted(branchDeadline, "an abandoned branch's time limit is lost if a later branch succeeds"),
	adapted(earlySignal, "a wake-up is lost if it comes just before the waiter sleeps"),
	adapted(repeatedHooks, "each abort hook is called as many times as the attempt has hooks"),
	native(lateTicket, "old versions are trimmed while a transaction takes its snapshot"),
}

func init() {
	for _, d := range faults {
		stm.Register(d)
	}
}

// Sound returns the two bases with no flaw, the adapted one first. They are not registered.
func Sound() []stm.Definition {
	journal := adapted("", "a library that locks at each write and validates at commit")
	tickets := native("", "a multiversion engine that counts the readers of each snapshot")
	journal.Name, tickets.Name = "sound-journal", "sound-tickets"
	return []stm.Definition{journal, tickets}
}

func adapted(f flaw, summary string) stm.Definition {
	return stm.Definition{
		Name: "faulty-" + string(f), Summary: summary, Hidden: true,
		New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, &library{flaw: f, points: s.Points}) },
	}
}

func native(f flaw, summary string) stm.Definition {
	return stm.Definition{
		Name: "faulty-" + string(f), Summary: summary, Hidden: true, Waits: true,
		New: func(stm.Settings) stm.Engine { return newEngine(f) },
	}
}
