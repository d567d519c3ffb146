package workloads

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/intset"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// The operations of a microbenchmark.
const (
	opContains = iota
	opInsert
	opRemove
)

// setDefinition defines a microbenchmark.
func setDefinition(name Benchmark, structure string, newSet func(keys int) intset.Set) Definition {
	declare := func(flags *flag.FlagSet) Planner {
		keys := flags.Int("keys", 256, "the range of keys, of which half start in the set")
		return func(s Settings) (Plan, error) {
			reads, updates := float64(s.ReadPercent), float64(100-s.ReadPercent)
			return Plan{
				Operations: []Operation{
					opContains: {Name: "contains", Category: "lookup", ReadOnly: true, Summary: "look up a random key", Share: reads},
					opInsert:   {Name: "insert", Category: "update", Summary: "add a random key, if it is absent", Share: updates / 2},
					opRemove:   {Name: "remove", Category: "update", Summary: "remove a random key, if it is present", Share: updates / 2},
				},
				Accesses: (*keys + 1) / 2, Brief: true,
				Build: func(ctx context.Context, mem *stm.Memory) (Instance, error) {
					set := &keySet{mem: mem, set: newSet(*keys), keys: *keys}
					return set, set.fill(ctx)
				},
			}, param.InRange("keys", *keys, 1, 1<<20)
		}
	}
	return Definition{Name: name, Summary: "a microbenchmark: a set of integers in " + structure, ReadShare: true, Parameters: declare}
}

// A keySet is a microbenchmark's set as an Instance.
type keySet struct {
	mem     *stm.Memory
	set     intset.Set
	keys    int
	clients []*setClient // the first is the one that filled it
	counted int
}

// fill inserts every other key. Each is a transaction of its own, as suits a
// microbenchmark, and they go downwards so that a list takes linear time.
func (s *keySet) fill(ctx context.Context) error {
	filler := s.NewClient()
	for key := s.keys - 1; key >= 0; key -= 2 {
		if _, err := filler.Do(ctx, opInsert, int64(key), nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *keySet) NewClient() Client {
	c := &setClient{mem: s.mem, set: s.set, keys: s.keys}
	s.clients = append(s.clients, c)
	return c
}

func (s *keySet) Check(ctx context.Context) (Outcome, error) {
	keys, err := s.set.Check(ctx, s.mem)
	if err != nil {
		return nil, err
	}
	var want keySum
	for _, c := range s.clients {
		want.count, want.hash = want.count+c.added.count, want.hash+c.added.hash
	}
	var got keySum
	for _, key := range keys {
		got.add(key, 1)
	}
	s.counted = got.count
	switch {
	case got.count != want.count:
		return nil, fmt.Errorf("there are %d keys, but the operations that committed leave %d", got.count, want.count)
	case got.hash != want.hash:
		return nil, errors.New("the keys are not those that the operations that committed leave")
	}
	return nil, nil
}

func (s *keySet) Census() (record.Census, int) { return record.Census{"keys": s.counted}, s.counted }

func (s *keySet) State(ctx context.Context) (string, error) {
	keys, err := s.set.Check(ctx, s.mem)
	digest := fnv.New64a()
	fmt.Fprint(digest, keys)
	return fmt.Sprintf("keys=%d digest=%x", len(keys), digest.Sum64()), err
}

// A keySum adds keys up in any order. The hash keeps a lost insert from making up for a lost remove.
type keySum struct {
	count int
	hash  uint64
}

func (t *keySum) add(key, times int) {
	mixer := splitMix(key)
	t.count, t.hash = t.count+times, t.hash+uint64(times)*mixer.next()
}

type setClient struct {
	mem   *stm.Memory
	set   intset.Set
	keys  int
	added keySum
	_     cacheLinePad
}

// Do gives 1 if the key was there to find or remove, or was not there to insert,
// and 0 otherwise. Either way the operation has succeeded.
func (c *setClient) Do(ctx context.Context, op int, seed int64, report *stm.Report) (Result, error) {
	var (
		key = int(seed % int64(c.keys))
		hit bool
		err error
	)
	body := func(tx *stm.Tx) error {
		switch op {
		case opContains:
			hit = c.set.Contains(tx, key)
		case opInsert:
			hit = c.set.Insert(tx, key)
		default:
			hit = c.set.Remove(tx, key)
		}
		return nil
	}
	if op == opContains {
		err = c.mem.ReadOnly(ctx, body, stm.Locks(stm.LockStructure, 0), stm.Observe(report))
	} else {
		err = c.mem.Atomically(ctx, body, stm.Locks(0, stm.LockStructure), stm.Observe(report))
	}
	if err != nil || !hit {
		return Result{}, err
	}
	c.added.add(key, [...]int{opContains: 0, opInsert: 1, opRemove: -1}[op])
	return Result{Value: 1}, nil
}

func (c *setClient) Grown() int { return c.added.count }
