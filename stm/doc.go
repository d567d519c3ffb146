// Package stm is one typed transactional API over interchangeable engines.
//
// It is for writing STM engines and the workloads that measure them. It is not for applications: it
// has no retry, orElse or commit hooks. The manual's page docs/stm.md introduces it, with an example.
//
// # Writing a workload
//
// [Open] a Memory on an engine, keep shared state in Vars, and access them inside
// [Memory.Atomically] or [Memory.ReadOnly]. Importing the package stm/all registers
// the built-in engines. A workload needs these ten types, and mostly the first three:
//
//   - [Memory] runs transactions on one engine.
//   - [Var] holds one shared value.
//   - [Tx] is what a body passes to each access.
//   - [Cloner] is a value that says how it is copied.
//   - [Option] configures a Memory: its contention manager, or the checking mode.
//   - [TxOption] configures one transaction.
//   - [LockSet] names what a transaction locks on a lock baseline.
//   - [Report] tells what happened to one transaction.
//   - [Stats] count a Memory's commits and aborts.
//   - [Traits] say what the engine guarantees.
//
// A transaction's function is called its body. A body may run many times, so it should have no effect
// outside its Vars. A conflict unwinds the body with a private panic, and a body that recovers the
// panic still cannot commit. Transactions compose by passing the Tx; they do not nest. Test a workload
// under [WithChecks], which names each misuse as it happens.
//
// # Writing an engine
//
// The rest of the package is for the authors of engines and tools.
//
// An [Engine] makes a [Transaction] for each [Thread]. The Transaction implements begin, read, write,
// commit and abort on [Cell]s. It leaves retries, cancellation, contention management and statistics
// to the Thread. The package stm/parts has the logs and locks of the built-in engines.
//
// An STM library that has its own retry loop and variables needs only an [Adapter]. [Register] makes
// an engine of either kind available by name. The manual's page docs/plugging-in.md shows both kinds.
//
// # Writing a tool
//
// An [Observer] hears what a thread does on any engine, and can control the thread's clock and
// schedule.
package stm
