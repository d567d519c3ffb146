package orderedmap

import (
	"context"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A ycsbMap is the benchmark's data under a core workload of the Yahoo! Cloud Serving Benchmark. The index gives
// each key's row. No key is ever removed.
//
//  1. The loaded records have evenly spaced keys. Inserted keys fall at random between the loaded keys.
//  2. Each key's row holds an undamaged record for that key.
//  3. The records show the writes that have committed. An insert is its record's first write.
//
// A scan tests invariants 1 and 2. Only the sequential replay catches a scan that misses an inserted key.
type ycsbMap struct {
	parameters
	mem     *stm.Memory
	index   index
	records *table
	// spacing is the distance between two loaded keys.
	spacing int
	clients []*ycsbClient
}

func newYCSBMap(mem *stm.Memory, p parameters) *ycsbMap {
	m := &ycsbMap{parameters: p, mem: mem, spacing: noKey / p.keys}
	m.index = indexes[p.structure](p.keys, func(row int) (key, value int) { return m.keyOf(row), row })
	m.records = newTable(p.keys, p.recordSize, m.keyOf)
	return m
}

// keyOf returns the key of a loaded record.
func (m *ycsbMap) keyOf(number int) int { return number * m.spacing }

// end is above every key.
func (m *ycsbMap) end() int { return m.keyOf(m.keys) }

// A cursor tests invariant 1 on keys as they come in order: they must rise, and leave out no loaded key.
type cursor struct {
	last int // the latest key
	due  int // the next loaded key, or the end
}

func cursorAt(loadedKey int) cursor { return cursor{last: loadedKey - 1, due: loadedKey} }

func (m *ycsbMap) step(c *cursor, key int) error {
	switch {
	case key <= c.last || key >= m.end():
		return fmt.Errorf("key %d is out of order", key)
	case key > c.due:
		return missing(c.due)
	case key == c.due:
		c.due += m.spacing
	}
	c.last = key
	return nil
}

// finish is for a cursor that has run out of keys.
func (m *ycsbMap) finish(c cursor) error {
	if c.due != m.end() {
		return missing(c.due)
	}
	return nil
}

func missing(key int) error { return fmt.Errorf("key %d is missing", key) }

// auditRecords reads every key and its record, and returns how many there are.
func (m *ycsbMap) auditRecords(ctx context.Context) (a *audit, keys int64) {
	a, c := new(audit), cursorAt(0)
	if err := m.index.CheckEach(ctx, m.mem, func(key, row int) {
		if a.fail(m.step(&c, key)); a.damage == nil {
			a.visit(ctx, m.mem, m.records, row, key)
		}
		a.digest, keys = fold(a.digest, key), keys+1
	}); err != nil {
		a.damage = err // which explains whatever else was found
	}
	a.fail(m.finish(c))
	return a, keys
}

func (m *ycsbMap) Check(ctx context.Context) (workloads.Outcome, error) {
	var (
		writes         writeSum
		inserts, scans int64
	)
	for _, c := range m.clients {
		inserts, scans = inserts+c.inserts, scans+c.scans
		writes.merge(c.writes)
	}
	a, keys := m.auditRecords(ctx)
	if want := int64(m.keys) + inserts; keys != want {
		a.fail(fmt.Errorf("there are %d keys, but the inserts that committed leave %d", keys, want))
	}
	if err := a.verdict(writes); err != nil {
		return nil, err
	}
	return workloads.Outcome{"overwrites": workloads.Number(writes.count - inserts), "inserts": workloads.Number(inserts), "scans": workloads.Number(scans)}, nil
}

func (m *ycsbMap) State(ctx context.Context) (string, error) {
	a, keys := m.auditRecords(ctx)
	return fmt.Sprintf("keys=%d digest=%x", keys, a.digest), a.damage
}
