package orderedmap

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

const (
	ycsbRead = iota
	ycsbUpdate
	ycsbReadModifyWrite
	ycsbScan
	ycsbInsert
	ycsbKinds
)

// ycsbMixes has the percentages of the core workloads.
var ycsbMixes = map[string][ycsbKinds]float64{
	"a": {ycsbRead: 50, ycsbUpdate: 50},
	"b": {ycsbRead: 95, ycsbUpdate: 5},
	"c": {ycsbRead: 100},
	"e": {ycsbScan: 95, ycsbInsert: 5},
	"f": {ycsbRead: 50, ycsbReadModifyWrite: 50},
}

const (
	// ycsbRecordSize is ten fields of 100 bytes.
	ycsbRecordSize = 1000
	// longestScan is the most records that a scan asks for. Every length from 1 is equally likely.
	longestScan = 100
)

func ycsbOperations(workload string) []workloads.Operation {
	ops := []workloads.Operation{
		ycsbRead:            {Name: "read", Summary: "read a whole record", ReadOnly: true},
		ycsbUpdate:          {Name: "update", Summary: "overwrite a field of a record"},
		ycsbReadModifyWrite: {Name: "read-modify-write", Summary: "read a whole record, and overwrite one of its fields"},
		ycsbScan:            {Name: "scan", Summary: "read up to 100 whole records in the order of their keys", ReadOnly: true},
		ycsbInsert:          {Name: "insert", Summary: "add a record with a new key"},
	}
	for op, share := range ycsbMixes[workload] {
		ops[op].Share = share
	}
	return ops
}

type ycsbClient struct {
	*ycsbMap
	source rand.PCG
	random *rand.Rand
	// requests has the requests of the current transaction.
	requests []request
	// The rows from spareRow up to endRow are empty, and kept for this client's inserts.
	spareRow, endRow int
	// data is where an insert makes its record.
	data []byte

	// These belong to the current attempt.
	found reading
	scan  scan
	// visit is visitInScan. It is made once, since a function that is passed to an interface escapes to the heap.
	visit func(key, row int) bool

	// These count what has committed.
	inserts, scans int64
	writes         writeSum
	_              [128]byte
}

type request struct{ key, scanLength int }

// A scan is the state of a scan that is under way.
type scan struct {
	cursor
	tx   *stm.Tx
	left int // how many more records it wants
}

func (m *ycsbMap) NewClient() workloads.Client {
	// The buffers have room to keep neighbours off their cache lines.
	c := &ycsbClient{ycsbMap: m, requests: make([]request, m.perTx, m.perTx+8), data: make([]byte, m.recordSize, m.recordSize+128)}
	c.random, c.visit, m.clients = rand.New(&c.source), c.visitInScan, append(m.clients, c)
	return c
}

func (c *ycsbClient) Do(ctx context.Context, op int, seed int64, report *stm.Report) (workloads.Result, error) {
	if op == ycsbInsert {
		return c.insert(ctx, seed, report)
	}
	c.source.Seed(uint64(seed), uint64(seed))
	for i := range c.requests {
		if c.requests[i].key = c.keyOf(drawScrambled(c.random, c.keys)); op == ycsbScan {
			c.requests[i].scanLength = 1 + c.random.IntN(longestScan)
		}
	}
	body := func(tx *stm.Tx) error {
		c.found = reading{}
		for i, r := range c.requests {
			if op == ycsbScan {
				c.scanFrom(tx, r)
			} else {
				c.access(tx, op, r.key, seed, i)
			}
		}
		return nil
	}
	if op == ycsbUpdate || op == ycsbReadModifyWrite {
		return c.write(ctx, body, report)
	}
	if err := c.mem.ReadOnly(ctx, body, stm.Locks(stm.LockStructure, 0), stm.Observe(report)); err != nil {
		return workloads.Result{}, err
	}
	if op == ycsbScan {
		c.scans += int64(len(c.requests))
	}
	return c.found.result()
}

// write runs a body that writes the record of each request once.
func (c *ycsbClient) write(ctx context.Context, body func(*stm.Tx) error, report *stm.Report) (workloads.Result, error) {
	if err := c.mem.Atomically(ctx, body, stm.Locks(0, stm.LockStructure), stm.Observe(report)); err != nil {
		return workloads.Result{}, err
	}
	for _, r := range c.requests {
		c.writes.add(r.key, 1)
	}
	return c.found.result()
}

// access reads a loaded record, overwrites one of its fields, or does both. It is the i-th request of its operation.
func (c *ycsbClient) access(tx *stm.Tx, op, key int, seed int64, i int) {
	switch row, found := c.index.Get(tx, key); {
	case !found:
		c.found.fail(missing(key))
	case op == ycsbRead:
		c.records.read(tx, row, key, &c.found)
	case op == ycsbUpdate:
		c.records.overwrite(tx, row, seed, i)
	default:
		c.records.readModifyWrite(tx, row, key, seed, i, &c.found)
	}
}

func (c *ycsbClient) scanFrom(tx *stm.Tx, r request) {
	c.scan = scan{cursorAt(r.key), tx, r.scanLength}
	if c.index.Range(tx, r.key, noKey, c.visit); c.scan.left > 0 {
		c.found.fail(c.finish(c.scan.cursor))
	}
}

func (c *ycsbClient) visitInScan(key, row int) bool {
	c.found.fail(c.step(&c.scan.cursor, key))
	c.records.read(c.scan.tx, row, key, &c.found)
	c.scan.left--
	return c.scan.left > 0 && c.found.damage == nil
}

// A client takes the rows for insertsPerGrowth transactions at once, so that it seldom needs the table's mutex.
const insertsPerGrowth = 16

// insert draws its keys from the seed, whereas YCSB hashes a counter that all threads share. A counter in a Var
// would make any two inserts conflict. A counter outside the STM would give the sequential replay different keys.
func (c *ycsbClient) insert(ctx context.Context, seed int64, report *stm.Report) (workloads.Result, error) {
	if c.spareRow == c.endRow {
		rows := insertsPerGrowth * c.perTx
		first, ok := c.records.grow(rows)
		if !ok {
			return workloads.Result{}, fmt.Errorf("the map has grown to its limit of %d records: run fewer operations", mostRecords)
		}
		c.spareRow, c.endRow = first, first+rows
	}
	result, err := c.write(ctx, func(tx *stm.Tx) error {
		c.found = reading{}
		c.source.Seed(uint64(seed), uint64(seed))
		for i := range c.requests {
			row, key := c.spareRow+i, c.random.IntN(c.end())
			for !c.index.Add(tx, key, row) {
				key = c.random.IntN(c.end())
			}
			inserted := newRecord(key, c.data)
			inserted.writes++
			c.records.row(row).Set(tx, inserted)
			c.requests[i].key, c.found.digest = key, fold(c.found.digest, key)
		}
		return nil
	}, report)
	if err == nil {
		c.spareRow, c.inserts = c.spareRow+c.perTx, c.inserts+int64(c.perTx)
	}
	return result, err
}
