package orderedmap

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

const (
	opLookup = iota
	opUpdate
	opRange
	opBackground
	opOverwrite
)

func (p *parameters) twinOperations(readPercent int) []workloads.Operation {
	reads, writes := float64(readPercent), float64(100-readPercent)
	return []workloads.Operation{
		opLookup: {Name: "lookup", Summary: "look up random keys, of which half are there", ReadOnly: true, Share: reads * (100 - p.rangePercent) / 100},
		opUpdate: {Name: "update", Summary: "remove random keys, and insert the twin of each", Share: writes * (100 - p.overwritePercent) / 100},
		opRange: {
			Name: "range", Category: "range query", Summary: "read a run of keys in order, and check that they are a snapshot",
			ReadOnly: true, Share: reads * p.rangePercent / 100, Apart: true,
		},
		opBackground: {Name: "updater", Category: "background update", Summary: "update, on a thread that does nothing else", Threads: p.updaters},
		opOverwrite:  {Name: "overwrite", Summary: "find random keys, and overwrite a field of each one's record", Share: writes * p.overwritePercent / 100},
	}
}

type twinClient struct {
	*twinMap
	source rand.PCG
	random *rand.Rand
	// drawn has the transaction's pairs, which are drawn before its first attempt.
	drawn []int

	// These belong to the current attempt.
	found  reading
	survey survey
	tx     *stm.Tx // of a range query
	// visit is what a range query does with each key. It is made once, since a function that is passed to an interface escapes to the heap.
	visit func(key, value int) bool

	// These count what has committed.
	updates, ranges int64
	overwrites      writeSum
	_               [128]byte
}

func (m *twinMap) NewClient() workloads.Client {
	c := &twinClient{twinMap: m, drawn: make([]int, m.perTx, m.perTx+16)} // with room to keep neighbours off its cache line
	c.random, m.clients = rand.New(&c.source), append(m.clients, c)
	if c.visit = c.survey.add; m.records != nil {
		c.visit = c.visitWithRecord
	}
	return c
}

func (c *twinClient) Do(ctx context.Context, op int, seed int64, report *stm.Report) (workloads.Result, error) {
	c.source.Seed(uint64(seed), uint64(seed))
	if op == opRange {
		return c.query(ctx, report)
	}
	for i := range c.drawn {
		c.drawn[i] = c.draws.draw(c.random)
	}
	switch {
	case op == opLookup:
		return c.lookUp(ctx, seed, report)
	case op == opOverwrite, op == opBackground && 100*c.random.Float64() < c.overwritePercent:
		return c.overwrite(ctx, seed, report)
	}
	return c.update(ctx, report)
}

func (c *twinClient) lookUp(ctx context.Context, seed int64, report *stm.Report) (workloads.Result, error) {
	if err := c.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		c.found = reading{}
		for i, pair := range c.drawn {
			key, other := c.twins(pair)
			if seed>>(i%32)&1 != 0 {
				key = other
			}
			if value, found := c.index.Get(tx, key); found {
				if c.found.digest = fold(c.found.digest, value); c.records != nil {
					c.records.read(tx, pair, pair, &c.found)
				}
			}
		}
		return nil
	}, stm.Locks(stm.LockStructure, 0), stm.Observe(report)); err != nil {
		return workloads.Result{}, err
	}
	return c.found.result()
}

func brokenPair(low int) error {
	return fmt.Errorf("it found both or neither of key %d and its twin", low)
}

func (c *twinClient) update(ctx context.Context, report *stm.Report) (workloads.Result, error) {
	if err := c.mem.Atomically(ctx, func(tx *stm.Tx) error {
		c.found = reading{}
		for _, pair := range c.drawn {
			low, high := c.twins(pair)
			value, found := c.index.Take(tx, low)
			other := high
			if !found {
				value, found = c.index.Take(tx, high)
				other = low
			}
			if !found || !c.index.Add(tx, other, value+1) {
				c.found.fail(brokenPair(low))
			}
			c.found.digest = fold(c.found.digest, value)
		}
		return nil
	}, stm.Locks(0, stm.LockStructure), stm.Observe(report)); err != nil {
		return workloads.Result{}, err
	}
	c.updates += int64(len(c.drawn))
	return c.found.result()
}

func (c *twinClient) overwrite(ctx context.Context, seed int64, report *stm.Report) (workloads.Result, error) {
	if err := c.mem.Atomically(ctx, func(tx *stm.Tx) error {
		c.found = reading{}
		for i, pair := range c.drawn {
			low, high := c.twins(pair)
			value, found := c.index.Get(tx, low)
			if !found {
				value, found = c.index.Get(tx, high)
			}
			if !found {
				c.found.fail(brokenPair(low))
			}
			c.records.overwrite(tx, pair, seed, i)
			c.found.digest = fold(c.found.digest, value)
		}
		return nil
	}, stm.Locks(0, stm.LockStructure), stm.Observe(report)); err != nil {
		return workloads.Result{}, err
	}
	for _, pair := range c.drawn {
		c.overwrites.add(pair, 1)
	}
	return c.found.result()
}

func (c *twinClient) query(ctx context.Context, report *stm.Report) (workloads.Result, error) {
	w := c.windowOf(c.draws.draw(c.random))
	if err := c.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		c.tx, c.found = tx, reading{}
		c.survey.start(w)
		c.index.Range(tx, 2*w.first, 2*(w.first+w.pairs), c.visit)
		return nil
	}, stm.Locks(stm.LockStructure, 0), stm.Observe(report)); err != nil {
		return workloads.Result{}, err
	}
	if err := c.survey.verdict(); err != nil {
		c.found.fail(fmt.Errorf("it committed, but saw no snapshot: %w", err))
	}
	c.ranges++
	c.found.digest += uint64(c.survey.updates)
	return c.found.result()
}

func (c *twinClient) visitWithRecord(key, value int) bool {
	if !c.survey.add(key, value) {
		return false
	}
	pair := c.survey.pairOf(key)
	c.records.read(c.tx, pair, pair, &c.found)
	return true
}
