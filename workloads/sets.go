package workloads

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/intset"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// The operations of a microbenchmark. Under updates=flip the only update is opInsert, which first tries to remove.
const (
	opContains = iota
	opInsert
	opRemove
)

// setDefinition defines a microbenchmark.
func setDefinition(name Benchmark, structure string, newSet func(keys int) intset.Set) Definition {
	declare := func(flags *flag.FlagSet) Planner {
		keys := flags.Int("keys", 256, "the range of keys, of which half start in the set")
		updates := flags.String("updates", "split", "split is half inserts and half removes, of which half change nothing; flip always changes the set")
		return func(s Settings) (Plan, error) {
			share := float64(100 - s.ReadPercent)
			ops := []Operation{opContains: {Name: "contains", Category: "lookup", ReadOnly: true, Summary: "look up a random key", Share: float64(s.ReadPercent)}}
			switch *updates = strings.ToLower(*updates); *updates {
			case "split":
				ops = append(ops,
					Operation{Name: "insert", Category: "update", Summary: "add a random key, if it is absent", Share: share / 2},
					Operation{Name: "remove", Category: "update", Summary: "remove a random key, if it is present", Share: share / 2})
			case "flip":
				ops = append(ops, Operation{Name: "flip", Category: "update", Summary: "remove a random key if it is present, and otherwise add it", Share: share})
			default:
				return Plan{}, fmt.Errorf("updates cannot be %q (choose from split, flip)", *updates)
			}
			return Plan{
				Operations: ops, Accesses: (*keys + 1) / 2, Brief: true,
				Build: func(ctx context.Context, mem *stm.Memory) (Instance, error) {
					set := &keySet{mem: mem, set: newSet(*keys), keys: *keys, flips: *updates == "flip"}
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
	flips   bool
	clients []*setClient // the first is the one that filled it
	counted int
}

// fill inserts every other key, each in a small transaction of its own. The keys go downwards, so that filling a
// sorted list takes linear time.
func (s *keySet) fill(ctx context.Context) error {
	filler := s.newClient()
	for key := s.keys - 1; key >= 0; key -= 2 {
		if _, err := filler.update(ctx, opInsert, key, nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *keySet) NewClient() Client { return s.newClient() }

func (s *keySet) newClient() *setClient {
	c := &setClient{mem: s.mem, set: s.set, keys: uint64(s.keys), flips: s.flips}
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

// A keySum summarises a set of keys, whatever their order. With the count alone, a lost insert and a lost remove
// would cancel out, so it also sums the keys' hashes.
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
	keys  uint64
	flips bool
	added keySum
	_     cacheLinePad
}

// Do gives 1 for a key that it found or added, -1 for one that it removed, and otherwise 0. The operation always succeeds.
func (c *setClient) Do(ctx context.Context, op int, seed int64, report *stm.Report) (Result, error) {
	key := int(uint64(uint32(seed)) * c.keys >> 32) // which is quicker than a remainder
	if op != opContains {
		change, err := c.update(ctx, op, key, report)
		return Result{Value: change}, err
	}
	var found int64
	err := c.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		found = count(c.set.Contains(tx, key))
		return nil
	}, stm.Locks(stm.LockStructure, 0), stm.Observe(report))
	return Result{Value: found}, err
}

// update returns how the number of keys has changed.
func (c *setClient) update(ctx context.Context, op, key int, report *stm.Report) (change int64, err error) {
	err = c.mem.Atomically(ctx, func(tx *stm.Tx) error {
		switch {
		case op == opRemove:
			change = -count(c.set.Remove(tx, key))
		case c.flips && c.set.Remove(tx, key):
			change = -1
		default:
			change = count(c.set.Insert(tx, key))
		}
		return nil
	}, stm.Locks(0, stm.LockStructure), stm.Observe(report))
	if err == nil {
		c.added.add(key, int(change))
	}
	return change, err
}

func count(happened bool) int64 {
	if happened {
		return 1
	}
	return 0
}

func (c *setClient) Grown() int { return c.added.count }
