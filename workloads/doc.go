// Package workloads runs a mix of operations on an engine, measures it and verifies it.
//
// [Run] takes a [Config] and gives a [Record]. It builds the structure, checks its
// invariants, warms up, measures, and checks again. Only a run that passes has a
// throughput. [Profile] describes the operations themselves.
//
// All threads of a run draw from one seeded sequence of operations, which does not depend on the engine or on the
// number of threads. The sequence is dealt from shuffled decks, so that any long stretch of it holds the exact mix.
// With one thread and no warm-up, a fixed number of operations gives the same counts on every engine and in every
// run.
//
// A benchmark is a mix or a job. A mix runs for a given time or number of operations. A job runs to its end, and
// its time is the result.
//
// [Register] adds a benchmark. Importing this package registers the built-in engines, OO7 and the microbenchmarks,
// so that Run has its defaults with no further import. Those benchmarks use only the interface that an outside
// benchmark has. Importing workloads/all adds bank, lee, map and STAMP's programs.
package workloads

import _ "github.com/stmbench7-go/stmbench7/stm/all" // for the default engine, and the engine that the replay runs on
