package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// mostOperations is how many operations fit the 8 bits of a card's index, and of an explanation's label.
const mostOperations = 255

// checked returns the plan's operations, numbered and grouped by category. Its error says what the benchmark's
// author got wrong.
func (p Plan) checked() ([]Operation, error) {
	if (p.Build != nil) == p.program || len(p.Operations) == 0 || len(p.Operations) > mostOperations {
		return nil, fmt.Errorf("its plan needs either Build or BuildProgram, and from 1 to %d operations", mostOperations)
	}
	if p.Tasks < 0 || p.Tasks > maxOps {
		return nil, fmt.Errorf("its plan has %d tasks", p.Tasks)
	}
	if p.program && (p.Tasks != 0 || backgroundThreads(p.Operations) != 0) {
		return nil, errors.New("its plan has a program, which can have neither tasks to deal nor threads in the background")
	}
	var (
		ops   = slices.Clone(p.Operations)
		names []string
		first = map[string]int{} // the index of each category's first operation
	)
	for i := range ops {
		op := &ops[i]
		op.number, op.Category, op.Apart = i, cmp.Or(op.Category, op.Name), op.Apart || op.background()
		if _, known := first[op.Category]; !known {
			first[op.Category] = i
		}
		switch fellow := ops[first[op.Category]]; {
		case op.Name == "" || containsFold(names, op.Name):
			return nil, fmt.Errorf("operation %d needs a name of its own, not %q", i, op.Name)
		case !(op.Share >= 0) || math.IsInf(op.Share, 0) || op.Threads < 0 || op.Threads > MaxThreads:
			return nil, fmt.Errorf("operation %s has a share of %v and %d threads", op.Name, op.Share, op.Threads)
		case op.Apart != fellow.Apart || op.background() != fellow.background():
			return nil, fmt.Errorf("operations %s and %s share a category, so both or neither must be apart, or in the background", fellow.Name, op.Name)
		case op.background():
			op.Share = 0
		case p.program:
			op.Share = cmp.Or(op.Share, 1) // or it would be left out of the mix
		}
		names = append(names, op.Name)
	}
	slices.SortStableFunc(ops, func(a, b Operation) int { return first[a.Category] - first[b.Category] })
	return ops, nil
}

func (op Operation) background() bool { return op.Threads > 0 }

// backgroundThreads counts the threads that run in the background, and so run no part of the mix.
func backgroundThreads(mix []Operation) (n int) {
	for _, op := range mix {
		n += op.Threads
	}
	return n
}

func anyLong(mix []Operation) bool {
	return slices.ContainsFunc(mix, func(op Operation) bool { return op.Long })
}

// maxLeastOps caps leastOps. In OO7's mixes it holds 100 long traversals, which are a few seconds' work for most
// engines.
const maxLeastOps = 2000

// leastOps is how many operations a timed run must deal for its rate to be that of the whole mix. Long operations
// take most of the time, so a shorter run would flatter an engine in two ways. It would leave out the rarest long
// operations. It would also end before long operations had piled up on the threads and begun to abort each other.
// So the run must deal each long operation once, and two long operations for each thread, within maxLeastOps.
func leastOps(mix []Operation, threads int) int64 {
	rarest, all := 1.0, 0.0
	for _, op := range mix {
		if op.Long && !op.background() {
			rarest, all = min(rarest, op.Share), all+op.Share
		}
	}
	if all == 0 {
		return 1
	}
	eachOnce, twoForEachThread := 1/rarest, 2*float64(threads)/all
	if eachOnce > 1 { // shares hold only at the end of a deck
		eachOnce += deckSize
	}
	return int64(math.Round(min(max(eachOnce, twoForEachThread), maxLeastOps)))
}

// choose returns the operations that c runs, with their weights scaled to add up to 1.
func choose(c *Config, ops []Operation) (_ []Operation, err error) {
	if c.Only, err = canonicalNames(c.Only, ops); err != nil {
		return nil, err
	}
	if c.Exclude, err = canonicalNames(c.Exclude, ops); err != nil {
		return nil, err
	}
	ops = slices.DeleteFunc(ops, func(op Operation) bool {
		unwanted := op.Share == 0 || len(c.Only) > 0 && !slices.Contains(c.Only, op.Name)
		return unwanted && !op.background() || slices.Contains(c.Exclude, op.Name)
	})
	var total float64
	for _, op := range ops {
		total += op.Share
	}
	if total == 0 {
		return nil, errors.New("no operation is left to run: the mix, --only and --exclude have none in common")
	}
	for i := range ops {
		ops[i].Share /= total
	}
	return ops, nil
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
