package conformance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A doneOperation has all that a replay needs to repeat an operation.
type doneOperation struct {
	oo7.Operation
	seed   int64
	result oo7.Result
	order  uint64
}

func concurrentOO7(t *probe.T) string {
	threads, remark := workers, ""
	if t.Traits.SingleThreaded {
		threads = 1
	} else if t.Traits.Isolation == stm.SnapshotIsolation {
		threads, remark = 1, ", on one thread, since OO7 needs serializability"
	}
	var stamps []stm.Option
	if _, err := t.Engine.Open(append(slices.Clip(t.Options), stm.WithStamps())...); err == nil {
		stamps = append(stamps, stm.WithStamps())
	}
	each, config, mem := t.Scaled(6000, 100)/threads, oo7.Config{Size: oo7.Tiny, Seed: t.Seed}, t.Open(stamps...)
	t.Doing("%s operations on the tiny structure, %d at a time", probe.Count(each*threads), threads)
	structure, err := oo7.Build(t.Ctx, mem.Memory, config)
	t.Must(err)
	logs, all := make([][]doneOperation, threads), oo7.Operations()
	t.Parallel(threads, func(thread int) {
		worker, random := structure.NewWorker(), rand.New(rand.NewPCG(uint64(t.Seed), uint64(thread)))
		for len(logs[thread]) < each {
			op := doneOperation{Operation: all[random.IntN(len(all))], seed: random.Int64()}
			if op.Category() == oo7.LongTraversal && random.IntN(6) > 0 { // which leaves about the benchmark's 5%
				continue
			}
			var report stm.Report
			result, err := worker.Do(t.Ctx, op.Operation, op.seed, &report)
			t.Must(err)
			op.result, op.order = result, report.Order
			logs[thread] = append(logs[thread], op)
			t.Progress()
		}
	})
	if err := structure.Check(t.Ctx); err != nil {
		t.Failf("%v", err)
	}
	verified := "its invariants and its count of updates"
	if stamps != nil {
		replay(t, structure, slices.Concat(logs...))
		verified = "a sequential replay"
	}
	return fmt.Sprintf("%s operations, %s, verified by %s%s", probe.Count(each*threads), probe.Aborts(mem.Stats().Aborts), verified, remark)
}

// replay repeats the operations on a new structure, one at a time in the order of their stamps.
func replay(t *probe.T, structure *oo7.Structure, log []doneOperation) {
	mem, err := stm.Definition{Name: "sequential", New: func(stm.Settings) stm.Engine { return new(unsynchronized) }}.Open()
	t.Must(err)
	twin, err := oo7.Build(t.Ctx, mem, structure.Config())
	t.Must(err)
	slices.SortStableFunc(log, func(a, b doneOperation) int { return cmp.Compare(a.order, b.order) })
	worker := twin.NewWorker()
	for i, op := range log {
		want, err := worker.Do(t.Ctx, op.Operation, op.seed, nil)
		if t.Must(err); op.result != want {
			t.Failf("operation %d in the order of the stamps, %v with seed %d, gave %v, but gives %v in a sequential replay", i+1, op.Operation, op.seed, op.result, want)
		}
		t.Progress()
	}
	got, err := structure.State(t.Ctx)
	t.Must(err)
	want, err := twin.State(t.Ctx)
	if t.Must(err); got != want {
		t.Failf("the final state is %v, but that of a sequential replay is %v", got, want)
	}
}

// unsynchronized is the engine of the replay. The kit imports none of the built-in ones.
type unsynchronized struct{ thread *stm.Thread }

func (*unsynchronized) Traits() stm.Traits {
	return stm.Traits{Opaque: true, InPlace: true, SingleThreaded: true}
}

func (*unsynchronized) NewTransaction(t *stm.Thread) stm.Transaction { return &unsynchronized{t} }
func (*unsynchronized) Begin(bool)                                   {}
func (u *unsynchronized) Read(c *stm.Cell) stm.Version               { return c.Current(u.thread) }
func (u *unsynchronized) Write(c *stm.Cell, _ stm.Draft) stm.Version { return c.Current(u.thread) }
func (*unsynchronized) Commit()                                      {}
func (*unsynchronized) Abort()                                       {}
