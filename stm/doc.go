// Package stm is one typed transactional API over interchangeable engines.
//
// # Writing a program
//
// [Open] a Memory on an engine, keep shared state in Vars, and access them inside
// [Memory.Atomically] or [Memory.ReadOnly]. Importing the package stm/all registers
// the built-in engines. A program needs these ten types, and mostly the first three:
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
// A body may run many times, so it should have no effect outside its Vars. A conflict
// unwinds it with a private panic, and a body that recovers that still cannot commit.
// Transactions compose by passing the Tx; they do not nest. Test a program under
// [WithChecks], which names each misuse as it happens.
//
// # Writing an engine
//
// The rest of the package is for the authors of engines and tools.
//
// An [Engine] makes a [Transaction] for each [Thread]. That implements begin, read,
// write, commit and abort on [Cell]s, and leaves retries, cancellation, contention
// management and statistics to the Thread. The package stm/parts has the logs and
// locks of the built-in engines. An STM that owns its loop and its variables needs
// only an [Adapter]. Either becomes available by name through [Register].
//
// # Writing a tool
//
// An [Observer] hears what a thread does on any engine, and can control its time.
package stm
