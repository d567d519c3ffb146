package workloads

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads/internal/intset"
)

// The benchmarks that this package registers. All but OO7 are microbenchmarks: a set of
// integers with the operations contains, insert and remove.
const (
	OO7    Benchmark = "oo7"
	List   Benchmark = "list"
	Hash   Benchmark = "hash"
	RBTree Benchmark = "rbtree"
)

var registry struct {
	sync.RWMutex
	definitions []Definition
}

func init() {
	Register(Definition{Name: OO7, Summary: "STMBench7: 45 operations on a CAD design", ReadShare: true, Parameters: declareDesign})
	Register(setDefinition(List, "a sorted linked list", func(int) intset.Set { return intset.NewList() }))
	Register(setDefinition(Hash, "a hash table", intset.NewHash))
	Register(setDefinition(RBTree, "a red-black tree", func(int) intset.Set { return new(intset.Tree) }))
}

// Register makes a benchmark available by name, usually from an init function.
// It panics if the definition is incomplete or the name is taken.
func Register(d Definition) {
	if !param.ValidName.MatchString(string(d.Name)) || len(d.Name) > 64 || d.Parameters == nil {
		panic(fmt.Sprintf("workloads: benchmark %q needs Parameters and a name of up to 64 characters that matches %s", d.Name, param.ValidName))
	}
	if err := param.Declared(d.Parameters).Check(); err != nil {
		panic(fmt.Sprintf("workloads: benchmark %s: %v", d.Name, err))
	}
	registry.Lock()
	defer registry.Unlock()
	if slices.ContainsFunc(registry.definitions, func(other Definition) bool { return other.Name == d.Name }) {
		panic(fmt.Sprintf("workloads: benchmark %q is registered twice", d.Name))
	}
	registry.definitions = append(registry.definitions, d)
}

// Definitions returns every benchmark, in the order in which they were registered. OO7 is the first.
func Definitions() []Definition {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Clone(registry.definitions)
}

// Lookup finds a benchmark by name, in any letter case. Its error lists the choices.
func Lookup(name Benchmark) (Definition, error) {
	var choices []string
	for _, d := range Definitions() {
		if strings.EqualFold(string(name), string(d.Name)) {
			return d, nil
		}
		choices = append(choices, string(d.Name))
	}
	return Definition{}, fmt.Errorf("unknown benchmark %q (choose from %s)", name, strings.Join(choices, ", "))
}
