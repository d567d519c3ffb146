package workloads

import (
	"context"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/intset"
)

// A subject is a benchmark's structure, built in one Memory.
type subject interface {
	newClient() client
	// check tests the invariants and counts the objects. Nothing else may be running.
	check(ctx context.Context) (Census, error)
	// state describes the contents, as KEY=VALUE words that are equal for equal contents.
	state(ctx context.Context) (string, error)
}

// A client runs operations for one goroutine.
type client interface {
	// do runs the benchmark's operation number op as one transaction.
	do(ctx context.Context, op int, seed int64, report *stm.Report) (oo7.Result, error)
	// grown is the net number of links, or keys, that its commits have added.
	grown() int
}

// size is the figure that [client.grown] tracks.
func (c Census) size() int { return c.Links + c.Keys }

// originalSeed builds the Java original's structure.
const originalSeed = 3

// build makes the structure of a resolved Config.
func build(ctx context.Context, c Config, mem *stm.Memory) (subject, error) {
	if c.Benchmark != OO7 {
		return buildSet(ctx, c, mem)
	}
	s, err := oo7.Build(ctx, mem, oo7.Config{Size: c.Size, Rules: c.Structure, Seed: originalSeed})
	return design{s}, err
}

// A design is the OO7 structure as a subject.
type design struct{ *oo7.Structure }

func (d design) newClient() client { return designClient{d.NewWorker()} }

func (d design) check(ctx context.Context) (Census, error) {
	if err := d.Check(ctx); err != nil {
		return Census{}, err
	}
	c, err := d.Census(ctx)
	return Census{Composites: c.Composites, Atomics: c.Atomics, Bases: c.Bases, Complexes: c.Complexes, Links: c.Links}, err
}

func (d design) state(ctx context.Context) (string, error) {
	s, err := d.State(ctx)
	return strings.Replace(s.String(), "# digest ", "digest=", 1), err
}

type designClient struct{ worker *oo7.Worker }

func (c designClient) do(ctx context.Context, op int, seed int64, report *stm.Report) (oo7.Result, error) {
	return c.worker.Do(ctx, oo7.Operation(op), seed, report)
}

func (c designClient) grown() int { return c.worker.LinksAdded() }

// A keySet is a microbenchmark's set as a subject.
type keySet struct {
	mem  *stm.Memory
	set  intset.Set
	keys int
}

// The operations of a microbenchmark.
const (
	opContains = iota
	opInsert
	opRemove
)

// buildSet inserts every other key. Each is a transaction of its own, as suits a
// microbenchmark, and they go downwards so that a list takes linear time.
func buildSet(ctx context.Context, c Config, mem *stm.Memory) (subject, error) {
	s := &keySet{mem: mem, keys: c.Keys}
	switch c.Benchmark {
	case List:
		s.set = intset.NewList()
	case Hash:
		s.set = intset.NewHash(c.Keys)
	default:
		s.set = intset.NewTree()
	}
	filler := s.newClient()
	for key := c.Keys - 1; key >= 0; key -= 2 {
		if _, err := filler.do(ctx, opInsert, int64(key), nil); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *keySet) newClient() client { return &setClient{keySet: *s} }

func (s *keySet) check(ctx context.Context) (Census, error) {
	keys, err := s.set.Check(ctx, s.mem)
	return Census{Keys: len(keys)}, err
}

func (s *keySet) state(ctx context.Context) (string, error) {
	keys, err := s.set.Check(ctx, s.mem)
	digest := fnv.New64a()
	fmt.Fprint(digest, keys)
	return fmt.Sprintf("keys=%d digest=%x", len(keys), digest.Sum64()), err
}

type setClient struct {
	keySet
	added int
	_     cacheLinePad
}

// do gives 1 if the key was there to find or remove, or was not there to insert,
// and 0 otherwise. Either way the operation has succeeded.
func (c *setClient) do(ctx context.Context, op int, seed int64, report *stm.Report) (oo7.Result, error) {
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
		return oo7.Result{}, err
	}
	c.added += [...]int{opContains: 0, opInsert: 1, opRemove: -1}[op]
	return oo7.Result{Value: 1}, nil
}

func (c *setClient) grown() int { return c.added }
