// Package parts holds the logs and locks that the built-in engines are made of, so
// that any other engine can be made of the same.
//
//   - [Log] is a read set, or a write set that is never searched.
//   - [Table] is a write set that is searched by cell.
//   - [Claims] is a write set whose entries are the write locks.
//   - [Clock], [HeldBy] and their neighbours are the global clock and the versioned lock.
//   - [LockTable] has versioned locks that the cells share, in place of one each.
//   - [Roster] finds the descriptors of the transactions that are running.
//
// The zero value of each type but LockTable is ready to use. The three sets are unbounded, belong
// to one thread and must not be copied once used. An emptied one holds no user data,
// and only about 256 bytes that the collector cannot take back.
package parts
