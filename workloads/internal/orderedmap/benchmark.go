// Package orderedmap registers the benchmark map: lookups, updates and range queries on a balanced tree.
package orderedmap

import (
	"cmp"
	"context"
	"flag"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "map",
		Summary:    "an ordered map with skewed keys, range queries and threads that only update",
		ReadShare:  true,
		Parameters: declare,
	})
}

const (
	mostKeys     = 10_000_000
	mostPerTx    = 10_000
	steepestZipf = 10
	// deepest is the most nodes on a way down a red-black tree of mostKeys.
	deepest = 48
)

const (
	opLookup = iota
	opUpdate
	opRange
	opBackground
)

type parameters struct {
	keys, perTx, rangeLength, updaters int
	zipf, rangePercent                 float64
}

func declare(flags *flag.FlagSet) workloads.Planner {
	p := new(parameters)
	flags.IntVar(&p.keys, "keys", 100_000, "how many keys the map holds, up to ten million")
	flags.Float64Var(&p.zipf, "zipf", 0, "the exponent of the keys' Zipf distribution: 0 is uniform, and 0.99 is YCSB's")
	flags.IntVar(&p.perTx, "per-tx", 1, "how many lookups, or updates, a transaction makes")
	flags.Float64Var(&p.rangePercent, "range-percent", 1, "the share of read-only transactions that are range queries")
	flags.IntVar(&p.rangeLength, "range-length", 1000, "how many keys a range query finds, if the map has that many")
	flags.IntVar(&p.updaters, "updaters", 0, "how many of the threads only update, in the background")
	return p.plan
}

func (p *parameters) plan(s workloads.Settings) (workloads.Plan, error) {
	reads := float64(s.ReadPercent)
	plan := workloads.Plan{
		Operations: []workloads.Operation{
			opLookup: {Name: "lookup", Summary: "look up random keys, of which half are there", ReadOnly: true, Share: reads * (100 - p.rangePercent) / 100},
			opUpdate: {Name: "update", Summary: "remove random keys, and insert the twin of each", Share: 100 - reads},
			opRange: {
				Name: "range", Category: "range query", Summary: "read a run of keys in order, and check that they are a snapshot",
				ReadOnly: true, Share: reads * p.rangePercent / 100, Apart: true,
			},
			opBackground: {Name: "updater", Category: "background update", Summary: "update, on a thread that does nothing else", Threads: p.updaters},
		},
		Accesses: min(p.rangeLength, p.keys) + 8*deepest*p.perTx,
		Brief:    true,
		Build:    func(_ context.Context, mem *stm.Memory) (workloads.Instance, error) { return build(mem, *p), nil },
	}
	return plan, cmp.Or(
		param.InRange("keys", p.keys, 1, mostKeys), param.InRange("zipf", p.zipf, 0, steepestZipf), param.InRange("per-tx", p.perTx, 1, mostPerTx),
		param.InRange("range-percent", p.rangePercent, 0, 100), param.InRange("range-length", p.rangeLength, 1, mostKeys),
		param.InRange("updaters", p.updaters, 0, workloads.MaxThreads-1))
}
