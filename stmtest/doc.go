// Package stmtest tests an STM from the outside, through the same API that
// programs use. An adapted STM is also called directly, through its [stm.Adapter].
//
// [Test] runs every conformance check from a Go test, and [Check] returns their
// results. Most checks run generated programs, and shrink one that fails. [Explore]
// runs a program under every schedule, [Crash] tries huge transactions, and [Benchmark]
// gives ordinary Go benchmarks. Each holds the engine to its declared [stm.Traits]: a
// weakness that they announce is an expected failure. docs/testing-an-stm.md describes the checks.
//
// The package imports no engine, and not the benchmark runner.
package stmtest
