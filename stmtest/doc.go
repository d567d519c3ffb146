// Package stmtest tests an STM from the outside, through the same API that
// programs use. An adapted STM is also called directly, through its [stm.Adapter].
//
// [Test] runs every conformance check from a Go test, and [Check] returns the checks' results. Most checks run
// small generated programs, and shrink a program that fails. [Explore] runs a program under every schedule up
// to a bound on preemptions. [Crash] tries huge transactions, and [Benchmark] gives ordinary Go benchmarks.
//
// An engine is judged by the [stm.Traits] that it declares. For example, an engine that does not declare
// StarvationFree may starve a long transaction, and that failure is reported as expected.
// docs/testing-an-stm.md describes the checks.
//
// The package imports no engine, and not the benchmark runner.
package stmtest
