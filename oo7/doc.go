// Package oo7 is the STMBench7 workload: the OO7 design database, the 45 operations on it, its
// invariants, and traces of expected results.
//
// [Build] makes a [Structure] in any [stm.Memory]. Each goroutine then takes a [Worker] and calls
// [Worker.Do], which runs one operation as one transaction. An operation is a pure function of its
// seed and the structure's state, so one thread gives the same results on every engine, and the
// same as the Java original by Guerraoui, Kapalka and Vitek. [Trace.Replay] verifies that.
//
// The package knows no engine, thread or clock. docs/benchmark.md defines the structure and the
// operations.
package oo7
