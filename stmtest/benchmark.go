package stmtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
)

// Benchmark runs the workloads below on an engine. They are sub-benchmarks, so -bench, -cpu, -count and
// benchstat all apply. An operation is one transaction, and each benchmark also reports aborts/op. A benchmark
// fails if the engine has lost an update. The times of an adapted STM include the cost of the bridge, which is
// the engine that [stm.Adapt] puts around it.
//
//	read-8      read 8 of 1,024 Vars
//	transfer    move an amount between two of 1,024 Vars
//	counter     increment the one Var that all goroutines share
//	oo7-read    OO7's operations on its small structure, without the long traversals: 90% read-only
//	oo7-write   the same, with 10% read-only
func Benchmark(b *testing.B, engine stm.Definition, opts ...stm.Option) {
	b.Helper()
	for _, w := range []struct {
		name  string
		build func(context.Context, *stm.Memory) (load, error)
	}{
		{"read-8", accounts(1024, 8, 0)}, {"transfer", accounts(1024, 0, 2)}, {"counter", accounts(1, 0, 1)},
		{"oo7-read", design(90)}, {"oo7-write", design(10)},
	} {
		b.Run(w.name, func(b *testing.B) {
			mem, err := engine.Open(opts...)
			if err != nil {
				b.Fatal(err)
			}
			l, err := w.build(b.Context(), mem)
			if err != nil {
				b.Fatal(err)
			}
			if l.serializable && mem.Traits().Isolation == stm.SnapshotIsolation {
				b.Skip("OO7 needs serializability, and the engine declares snapshot isolation")
			}
			l.measure(b, mem)
		})
	}
}

// A load is a workload that has been built in a Memory.
type load struct {
	// client returns the function with which one goroutine runs an operation.
	client func() func(context.Context, *rand.Rand) error
	// check verifies the final state, given how many operations have run.
	check        func(ctx context.Context, operations int) error
	serializable bool
}

func (l load) measure(b *testing.B, mem *stm.Memory) {
	var goroutines atomic.Uint64
	work := func(next func() bool) {
		lease := mem.Lease(b.Context())
		defer lease.Release()
		do, random := l.client(), rand.New(rand.NewPCG(goroutines.Add(1), 0))
		for next() {
			if err := do(lease, random); err != nil {
				b.Error(err)
				for next() { // RunParallel wants them all taken
				}
			}
		}
	}
	before := aborts(mem)
	b.ReportAllocs()
	b.ResetTimer()
	if left := b.N; mem.Traits().SingleThreaded {
		work(func() bool { left--; return left >= 0 })
	} else {
		b.RunParallel(func(pb *testing.PB) { work(pb.Next) })
	}
	b.StopTimer()
	b.ReportMetric(float64(aborts(mem)-before)/float64(b.N), "aborts/op")
	if err := l.check(b.Context(), b.N); err != nil {
		b.Fatal(err)
	}
}

func aborts(mem *stm.Memory) (total uint64) {
	for _, n := range mem.Stats().Aborts {
		total += n
	}
	return total
}

// accounts is a load on size Vars. Each operation reads some random Vars and edits some. The first edit adds 1
// to a balance and the second subtracts 1, so two edits make a transfer.
func accounts(size, reads, edits int) func(context.Context, *stm.Memory) (load, error) {
	type account struct{ balance, entries int }
	return func(ctx context.Context, mem *stm.Memory) (load, error) {
		vars := make([]stm.Var[account], size)
		check := func(ctx context.Context, operations int) error {
			var sum account
			err := mem.ReadOnly(ctx, func(tx *stm.Tx) error {
				sum = account{}
				for i := range vars {
					a := vars[i].View(tx)
					sum = account{sum.balance + a.balance, sum.entries + a.entries}
				}
				return nil
			})
			if want := (account{edits % 2 * operations, edits * operations}); err == nil && sum != want {
				err = fmt.Errorf("an update was lost: the Vars add up to %+v, want %+v", sum, want)
			}
			return err
		}
		transact := mem.Atomically
		if edits == 0 {
			transact = mem.ReadOnly
		}
		client := func() func(context.Context, *rand.Rand) error {
			picks := make([]int, reads+edits)
			body := func(tx *stm.Tx) error {
				for _, i := range picks[:reads] {
					vars[i].View(tx)
				}
				for n, i := range picks[reads:] {
					a := vars[i].Edit(tx)
					*a = account{a.balance + 1 - 2*n, a.entries + 1}
				}
				return nil
			}
			return func(ctx context.Context, random *rand.Rand) error {
				for n := range picks {
					picks[n] = random.IntN(size)
				}
				return transact(ctx, body)
			}
		}
		return load{client: client, check: check}, check(ctx, 0) // which also gives each Var its first use
	}
}

// design is OO7 with the given percentage of read-only operations. All read-only operations are equally
// likely, and so are all updating operations.
func design(readPercent int) func(context.Context, *stm.Memory) (load, error) {
	short := slices.DeleteFunc(oo7.Operations(), func(op oo7.Operation) bool { return op.Category() == oo7.LongTraversal })
	readers := slices.DeleteFunc(slices.Clone(short), func(op oo7.Operation) bool { return !op.ReadOnly() })
	updaters := slices.DeleteFunc(short, oo7.Operation.ReadOnly)
	return func(ctx context.Context, mem *stm.Memory) (load, error) {
		structure, err := oo7.Build(ctx, mem, oo7.Config{Size: oo7.Small, Seed: 1})
		client := func() func(context.Context, *rand.Rand) error {
			worker := structure.NewWorker()
			return func(ctx context.Context, random *rand.Rand) error {
				from := updaters
				if random.IntN(100) < readPercent {
					from = readers
				}
				_, err := worker.Do(ctx, from[random.IntN(len(from))], random.Int64(), nil)
				return err
			}
		}
		return load{client, func(ctx context.Context, _ int) error { return structure.Check(ctx) }, true}, err
	}
}
