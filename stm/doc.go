// Package stm is one typed transactional API over interchangeable engines.
//
// # Using it
//
// [Open] a [Memory] on an engine, keep shared state in [Var]s, and access them
// inside [Memory.Atomically] or [Memory.ReadOnly]. Importing the package
// stm/all registers the built-in engines.
//
// A body may run many times, so it should have no effect outside its Vars.
// Transactions compose by passing the [Tx]; they do not nest. A conflict unwinds
// the body with a private panic, and a body that recovers it still cannot commit.
//
// # Plugging in
//
// A native [Engine] implements begin, read, write, commit and abort on [Cell]s,
// and leaves retries, cancellation, contention management and statistics to its
// [Thread]. An STM that owns its loop and its variables needs only an [Adapter].
// Either becomes available by name through [Register].
package stm
