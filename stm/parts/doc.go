// Package parts holds the logs and locks that the built-in engines are made of. An engine that uses
// these parts pays the same for a log entry or a lookup, so a comparison shows the algorithms and not
// their containers.
//
//   - [Log] is a read set, or a write set that is never searched.
//   - [Table] is a write set that is searched by cell.
//   - [Claims] is a write set whose entries are the write locks.
//   - [Clock], [HeldBy] and their neighbours are the global clock and the versioned lock.
//   - [LockTable] has versioned locks that the cells share, in place of one each.
//   - [Roster] finds the descriptors of the transactions that are running.
//   - [Token] lets one attempt at a time become irrevocable.
//
// The zero value of each type but LockTable is ready to use. Log, Table and Claims are unbounded,
// belong to one thread and must not be copied once used. Once emptied, each holds no user data, and
// only about 256 bytes that the collector cannot take back. The order of their entries never varies
// between runs, as a map's order does, so explored schedules and simulations repeat.
package parts
