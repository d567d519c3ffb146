// Package conformance holds the checks of an engine's semantics. Their transactions are small, and
// package scenario has the huge ones. Most run generated programs (campaigns.go). The others
// try what the language of programs cannot say, or race on real processors with nothing recorded.
package conformance

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/fuzz"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// AnyProgram is the check that draws from every feature, and that runs a program of the user's.
const AnyProgram = "programs"

// Checks returns every check. The simplest come first.
func Checks() []probe.Spec {
	alone := func(name, summary string, run func(*probe.T) string) probe.Spec {
		return probe.Spec{Name: name, Summary: summary, Run: run}
	}
	among := func(name, summary string, run func(*probe.T) string) probe.Spec {
		return probe.Spec{Name: name, Summary: summary, Run: run, Concurrent: true}
	}
	// The first part of a generated check is the one that runs a program of the user's.
	generated := func(name, summary string, parts ...func(*probe.T) string) probe.Spec {
		return probe.Spec{Name: name, Summary: summary, Run: inTurn(parts...), Concurrent: true, TakesProgram: true}
	}
	bridged := func(work string, s probe.Spec) probe.Spec {
		s.Bridged = func(stm.Traits) string { return "the bridge does this for an adapted STM; " + work }
		return s
	}
	zombie := among("zombie", "a panic or an endless loop on torn state never reaches the caller", zombies)
	zombie.Bridged = func(traits stm.Traits) string {
		if !traits.Isolation.AllowsZombies() {
			return ""
		}
		return "the bridge stops zombies for an adapted STM that is not opaque; its own users are not protected"
	}
	return []probe.Spec{
		alone("own-writes", "a transaction reads its own writes and commits them, zero and nil values too", ownWrites),
		alone("alone", "random transactions, one at a time, agree with a plain array and never abort", sequential),
		bridged("see adapter-error and adapter-rollback", alone("rollback-error", "an error undoes the writes and leaves nothing locked", rollback(returnError))),
		bridged("see adapter-panic and adapter-rollback", alone("rollback-panic", "so does a panic, in the body or in a Clone", rollback(panicInBody, panicInClone))),
		bridged("see adapter-goexit", alone("rollback-goexit", "so does runtime.Goexit", rollback(goexit))),
		bridged("see cancel-wait", alone("cancel", "a context that ends stops a transaction, before or during its body", rollback(cancelBefore, cancelDuring))),
		generated("lost-update", "programs whose transactions all update one Var", lostUpdates.Run),
		generated("write-skew", "programs that write some Vars and read others (serializability)", writeSkews.Run),
		generated("dirty-read", "programs whose writers fail among readers", dirtyReads.Run),
		generated("torn-commit", "programs with many readers of two Vars", tornReads.Run),
		generated("torn-attempt", "the same, in which even an attempt that aborts must see one state (opacity)", demanding(stm.Opacity, tornReads).Run),
		generated("real-time", "programs whose order must agree with real time (strict serializability)", realTime.Run),
		zombie,
		generated("fresh-attempt", "programs whose first attempts differ from their later ones", afterLosses.Run),
		generated("fresh-transaction", "programs with several transactions on each goroutine", successions.Run),
		among("stable-view", "a version does not change while a reader holds it", stableView),
		alone("garbage", "the engine keeps no user data alive", garbage),
		alone("goroutines", "transactions leave no goroutines behind", goroutines),
		among("history", "one long program, whose goroutines run at once (opacity)", fuzz.Long{Vars: 8, Transactions: 1500, Pace: fuzz.Plain, Demand: stm.Opacity}.Run),
		among("preemption", "the same, with yields between the engine's atomic operations", preemption),
		among("bank", "concurrent transfers keep the total, in every audit", bank),
		among("wide-commit", "a commit of many writes appears all at once", wideCommit),
		alone("oo7", "concurrent OO7 keeps its invariants and matches a sequential replay", concurrentOO7),
		generated("same-values", "programs that write values again, blindly or back as they were", sameValues.Run),
		generated("collisions", "programs whose Vars have equal hashes and versions", colliding.Run, collisions),
		generated("wrap-around", "programs in which a transaction runs about a power of two times", wraps.Run, lateWraps.Run),
		among("aged", "a paused transaction notices a million commits, and programs still hold after them", aged),
		generated("crowd", "programs with up to 257 paused readers", crowds.Run),
		generated("cancel-wait", "a cancelled transaction returns, though a rival stays in its body", cancellations.Run),
		generated("many-losses", "programs that start with a transaction that has lost often", starved.Run, manyLosses),
		among("starvation", "a transaction gets its turn, whatever its rivals do", starvation),

		alone("adapter-alone", "called directly, an adapted STM agrees with a plain array, on blind writes too", adapterAlone),
		alone("adapter-error", "its Run returns an attempt's error, and leaves nothing locked", adapterExit(exitByError)),
		alone("adapter-panic", "it passes on a panic, and leaves nothing locked", adapterExit(exitByPanic)),
		alone("adapter-goexit", "it leaves nothing locked after runtime.Goexit", adapterExit(exitByGoexit)),
		alone("adapter-rollback", "it drops the writes of an attempt that fails", adapterRollback),
		among("adapter-refusal", "it drops what an attempt stores after a Load or Store has failed", adapterRefusal),
		generated("adapter-scripts", "programs that run on it with no bridge", direct.Run),
		among("adapter-history", "one long program that does", fuzz.Long{Vars: 4, Transactions: 1000, Pace: fuzz.Shaken, Directly: true}.Run),

		generated("blocking-wake", "programs that sleep in a retry", waits.Run, raceSleeper(byCommit)),
		generated("blocking-outside-wake", "programs whose sleepers are woken from outside any transaction", outsideWakes.Run, raceSleeper(fromOutside)),
		generated("blocking-outside-access", "programs that read and write from outside", outsiders.Run, raceOutsider),
		generated("choice-writes", "programs of one goroutine, with branches that write and retry", flatChoices.Run, wideChoices.Run),
		generated("choice-parent", "the same, with writes before and after the choice", parentChoices.Run),
		generated("choice-reads", "programs of several goroutines, with choices that may sleep", choiceReads.Run),
		generated("choice-nested", "programs of one goroutine, with choices up to four deep", nestedChoices.Run),
		generated("blocking-panic", "programs that retry, and later end in a panic or an error", failingWaits.Run, failingWaits.Leftovers),
		generated("blocking-cancel", "programs whose sleepers are cancelled", cancelledWait.Run),
		generated("blocking-timeout", "programs whose sleepers time out", timedWaits.Run),
		generated("hooks", "programs with commit and abort hooks", hooks.Run),
		generated("privatization", "programs that take their Vars as plain memory for a while", privatizations.Run),

		generated(AnyProgram, "programs with any of the words that the engine can run", anything.Run),
		among("schedules", "such programs under the explorer, one atomic operation at a time", schedules),
		generated("dead-values", "after such programs, the engine keeps no value alive", deadValues.DeadValues),
		generated("leftovers", "nor does it keep more and more of anything, such as waiters", leftovers.Leftovers),
	}
}
