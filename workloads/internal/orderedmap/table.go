package orderedmap

import (
	"sync"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A table holds records in numbered rows, apart from the index, as a database does. So
// an overwrite writes no node of the index, and a split or a rotation copies no record.
type table struct {
	recordSize int
	// chunks is stored before a new row's number is handed out, so whoever finds that number in the index can find the row.
	chunks atomic.Pointer[[]*chunk]

	mu   sync.Mutex // held while the table grows
	rows int
}

// A chunk never moves, since a Var must not.
type chunk [chunkRows]stm.Var[record]

const (
	chunkRows = 256
	// mostRecords is how far inserts may grow a table. It leaves most keys free, so an insert soon finds one.
	mostRecords = 10 * mostKeys
)

// newTable returns a table of n records, and takes no transaction.
func newTable(n, recordSize int, idOf func(row int) int) *table {
	t, data := &table{recordSize: recordSize}, make([]byte, recordSize)
	t.chunks.Store(new([]*chunk))
	t.grow(n)
	for row := range n {
		*t.row(row) = *stm.NewVar(newRecord(idOf(row), data))
	}
	return t
}

// grow adds n empty rows if it may, and returns the number of the first. Like an allocation, it is no part of any transaction.
func (t *table) grow(n int) (first int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rows+n > mostRecords {
		return 0, false
	}
	first, t.rows = t.rows, t.rows+n
	chunks := *t.chunks.Load()
	for len(chunks)*chunkRows < t.rows {
		chunks = append(chunks, new(chunk))
	}
	t.chunks.Store(&chunks)
	return first, true
}

func (t *table) row(n int) *stm.Var[record] {
	return &(*t.chunks.Load())[uint(n)/chunkRows][uint(n)%chunkRows]
}

// read reads the whole of a row, which must hold the record for id. It returns how often the record was written.
func (t *table) read(tx *stm.Tx, row, id int, into *reading) (writes int64) {
	r := t.row(row).View(tx)
	digest, err := r.read(into.digest, id, t.recordSize)
	into.digest = digest
	into.fail(err)
	return r.writes
}

// overwrite makes the i-th overwrite of the operation that has the given seed, and returns the transaction's
// private version of the record.
func (t *table) overwrite(tx *stm.Tx, row int, seed int64, i int) *record {
	r := t.row(row).Edit(tx)
	r.overwrite(scramble(seed*mostPerTx + int64(i)))
	return r
}

// readModifyWrite sets the record's count of writes to one more than the count that it read. So if an engine lets
// another write come between the read and the overwrite, the other write is lost from the count, and the check
// fails.
func (t *table) readModifyWrite(tx *stm.Tx, row, id int, seed int64, i int, into *reading) {
	writes := t.read(tx, row, id, into)
	t.overwrite(tx, row, seed, i).writes = writes + 1
}
