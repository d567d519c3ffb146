package orderedmap

import (
	"context"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A twinMap is the benchmark's data under its own mix of operations.
//
// If updates inserted and removed single keys, any answer to a range query would look plausible. So keys come in
// pairs of twins, and an update removes the twin that is there and inserts the other.
//
// The keys are divided into windows, and a range query reads a whole window. A window of n pairs has 2n keys, and
// twins are n apart. So a query reads the two twins of a pair half its length apart.
//
//  1. The map has exactly one twin of each pair.
//  2. That twin's value counts the pair's updates, so the value is odd exactly when the twin is the higher one.
//  3. The values add up to the updates that have committed.
//  4. If there are records, pair i has row i, whichever twin is there.
//
// A query that did not see a snapshot finds both twins of some pair, or neither. Only the sequential replay catches
// a query whose snapshot is consistent but stale.
type twinMap struct {
	parameters
	mem     *stm.Memory
	index   index
	records *table // nil if the record size is 0
	draws   distribution
	clients []*twinClient
}

// A window is a run of consecutive pairs, beginning with the pair first. Its keys start at 2*first.
type window struct{ first, pairs int }

func (m *twinMap) windowOf(pair int) window {
	first := pair - pair%m.rangeLength
	return window{first, min(m.rangeLength, m.keys-first)}
}

func (m *twinMap) twins(pair int) (low, high int) {
	w := m.windowOf(pair)
	return w.first + pair, w.first + pair + w.pairs
}

func newTwinMap(mem *stm.Memory, p parameters) *twinMap {
	p.rangeLength = min(p.rangeLength, p.keys)
	m := &twinMap{parameters: p, mem: mem, draws: newDistribution(p.keys, p.zipf)}
	// Half of the pairs start as if updated once, as they would be in the long run.
	// A window has its even pairs' lower twins, and then its odd pairs' higher ones.
	m.index = indexes[p.structure](p.keys, func(i int) (key, value int) {
		w := m.windowOf(i)
		offset, even := i-w.first, (w.pairs+1)/2
		if offset < even {
			return 2*w.first + 2*offset, 0
		}
		return 2*w.first + w.pairs + 2*(offset-even) + 1, 1
	})
	if p.recordSize > 0 {
		m.records = newTable(p.keys, p.recordSize, func(pair int) int { return pair })
	}
	return m
}

func (m *twinMap) Check(ctx context.Context) (workloads.Outcome, error) {
	var (
		s       survey
		counted int64
		damage  error
	)
	s.start(m.windowOf(0))
	if err := m.index.CheckEach(ctx, m.mem, func(key, value int) {
		if next := s.first + s.pairs; damage == nil && key >= 2*next && next < m.keys {
			damage, counted = s.verdict(), counted+s.updates
			s.start(m.windowOf(next))
		}
		if damage == nil && !s.add(key, value) {
			damage = s.err
		}
	}); err != nil {
		return nil, err
	}
	if damage == nil {
		damage, counted = s.verdict(), counted+s.updates
	}
	var (
		updates, ranges int64
		overwrites      writeSum
	)
	for _, c := range m.clients {
		updates, ranges = updates+c.updates, ranges+c.ranges
		overwrites.merge(c.overwrites)
	}
	switch counted -= m.headStart(); {
	case damage != nil:
		return nil, damage
	case s.first+s.pairs != m.keys:
		return nil, fmt.Errorf("the keys from %d on are gone", 2*(s.first+s.pairs))
	case counted != updates:
		return nil, fmt.Errorf("the map shows %d updates, but %d have committed", counted, updates)
	}
	if err := m.auditRecords(ctx).verdict(overwrites); err != nil {
		return nil, err
	}
	outcome := workloads.Outcome{"updates": workloads.Number(updates), "ranges": workloads.Number(ranges)}
	if m.overwritePercent > 0 {
		outcome["overwrites"] = workloads.Number(overwrites.count)
	}
	return outcome, nil
}

func (m *twinMap) auditRecords(ctx context.Context) *audit {
	a := new(audit)
	for pair := 0; m.records != nil && pair < m.keys && a.damage == nil; pair++ {
		a.visit(ctx, m.mem, m.records, pair, pair)
	}
	return a
}

// headStart is the sum of the values as built.
func (m *twinMap) headStart() int64 {
	return int64(m.keys/m.rangeLength*(m.rangeLength/2) + m.keys%m.rangeLength/2)
}

func (m *twinMap) State(ctx context.Context) (string, error) {
	a := m.auditRecords(ctx)
	a.fail(m.index.CheckEach(ctx, m.mem, func(key, value int) { a.digest = fold(fold(a.digest, key), value) }))
	return fmt.Sprintf("digest=%x", a.digest), a.damage
}
