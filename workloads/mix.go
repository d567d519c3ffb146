package workloads

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/oo7"
)

// An Operation is one kind of transaction in a mix.
type Operation struct {
	Name     string `json:"name"`
	Category string `json:"category"`
	ReadOnly bool   `json:"read_only"`
	Summary  string `json:"summary"`
	// Share is its part of the mix. The shares of a mix add up to 1.
	Share float64 `json:"share"`

	number int  // what a client knows it by
	long   bool // a long traversal
}

// Mix returns the operations that a run of c performs, in the benchmark's order.
func (c Config) Mix() ([]Operation, error) {
	if err := c.resolveBenchmark(); err != nil {
		return nil, err
	}
	return c.mix()
}

// mix is Mix for a resolved Config.
func (c Config) mix() ([]Operation, error) {
	ops := slices.DeleteFunc(c.weighted(), func(op Operation) bool {
		return op.Share == 0 || slices.Contains(c.Exclude, op.Name) || len(c.Only) > 0 && !slices.Contains(c.Only, op.Name)
	})
	if len(ops) == 0 {
		return nil, errors.New("no operation is left to run: the mix, --only and --exclude have none in common")
	}
	var total float64
	for _, op := range ops {
		total += op.Share
	}
	for i := range ops {
		ops[i].Share /= total
	}
	return ops, nil
}

// weighted returns all of the benchmark's operations, with weights in place of shares.
func (c Config) weighted() []Operation {
	reads, updates := float64(*c.ReadPercent), float64(100-*c.ReadPercent)
	if c.Benchmark != OO7 {
		return []Operation{
			{Name: "contains", Category: "lookup", ReadOnly: true, Summary: "look up a random key", Share: reads, number: opContains},
			{Name: "insert", Category: "update", Summary: "add a random key, if it is absent", Share: updates / 2, number: opInsert},
			{Name: "remove", Category: "update", Summary: "remove a random key, if it is present", Share: updates / 2, number: opRemove},
		}
	}
	weights := map[oo7.Category]float64{oo7.LongTraversal: 5, oo7.ShortTraversal: 40, oo7.ShortOperation: 45, oo7.StructureModification: 10}
	if c.NoTraversals {
		weights[oo7.LongTraversal] = 0
	}
	if c.NoSMs {
		weights[oo7.StructureModification] = 0
	}
	type class struct {
		category oo7.Category
		readOnly bool
	}
	members := map[class]float64{}
	for _, op := range oo7.Operations() {
		members[class{op.Category(), op.ReadOnly()}]++
	}
	var ops []Operation
	for _, op := range oo7.Operations() {
		part := updates
		if op.ReadOnly() {
			part = reads
		}
		ops = append(ops, Operation{
			Name: op.String(), Category: op.Category().String(), ReadOnly: op.ReadOnly(), Summary: op.Summary(),
			Share:  weights[op.Category()] * part / members[class{op.Category(), op.ReadOnly()}],
			number: int(op), long: op.Category() == oo7.LongTraversal,
		})
	}
	return ops
}

// canonicalNames spells the names as ops does, in its order and once each, so that
// equal mixes have equal configurations.
func canonicalNames(names []string, ops []Operation) ([]string, error) {
	var all, chosen []string
	for _, op := range ops {
		all = append(all, op.Name)
		if containsFold(names, op.Name) {
			chosen = append(chosen, op.Name)
		}
	}
	for _, name := range names {
		if !containsFold(all, name) {
			return nil, fmt.Errorf("unknown operation %q (choose from %s)", name, strings.Join(all, ", "))
		}
	}
	return chosen, nil
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
