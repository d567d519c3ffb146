// Package accuracy tests a simulator's model against measurements: those that it takes on this machine, or
// anyone's from a file. It simulates the same cells, and compares their speed-ups over one thread.
package accuracy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Options choose what to compare. The zero Options are the default model on every engine, benchmark and thread count.
type Options struct {
	Model      string
	Engines    []string
	Benchmarks []record.Benchmark
	// Cores, for an [Against], is how many hardware threads the measured machine had. By default each thread has one.
	Cores int
	// Threads are compared with one thread, which need not be among them.
	Threads []int
	// Count is the number of measured repetitions, or for an [Against] that of the seeds.
	Count int
	// Traversals puts the long traversals into OO7's mixes.
	Traversals bool
}

// DefaultCount keeps a shared machine's noise to about half of the error that is allowed.
const DefaultCount = 11

const (
	// A simulation has only its seed for noise.
	simulatedCount = 3
	trialLength    = 400 * time.Millisecond
	// A short timed trial would hold too few long traversals for luck to cancel out, so those have fixed work.
	shortOps, longOps = 5000, 1000
	// briefOps is for the other benchmarks, whose operations take a microsecond or less.
	briefOps = 50_000
)

// benchmarks are those that are checked on this machine. The map has range queries by default.
var benchmarks = []record.Benchmark{workloads.OO7, workloads.List, workloads.Hash, workloads.RBTree, "map"}

// Plans returns the trials to measure, and those to simulate, on the machine that env describes.
// The model should be calibrated on that machine, since a named one has other distances between its cores.
func Plans(o Options, env record.Env) (measured, simulated *sweep.Plan, err error) {
	cores := min(int(machine.Cores(env)), workloads.MaxSimulatedCores)
	if cores < 2 {
		return nil, nil, errors.New("checking a model takes two cores, since it compares speed-ups")
	}
	cells := setting.Given{"stm": o.Engines, "threads": {"1"}}
	if len(o.Engines) == 0 {
		cells["stm"] = []string{"all"}
	}
	for n := 2; n <= cores; n++ {
		if len(o.Threads) == 0 || slices.Contains(o.Threads, n) {
			cells["threads"] = append(cells["threads"], fmt.Sprint(n))
		}
	}
	if len(cells["threads"]) == 1 || slices.ContainsFunc(o.Threads, func(n int) bool { return n > cores }) {
		return nil, nil, fmt.Errorf("the thread counts to check must be from 2 to %d, the cores that this machine can use", cores)
	}

	for _, b := range o.Benchmarks {
		if !slices.Contains(benchmarks, b) {
			return nil, nil, fmt.Errorf("benchmark %s is not among those that are checked: %v", b, benchmarks)
		}
	}

	var onMachine, inSimulator []setting.Given
	for _, b := range benchmarks {
		if _, err := workloads.Lookup(b); err != nil || o.Benchmarks != nil && !slices.Contains(o.Benchmarks, b) {
			continue
		}
		work, ops := setting.Given{"benchmark": {string(b)}, "workload": {"r", "w"}}, briefOps*(1+cores/8)
		length := setting.Given{"duration": {trialLength.String()}, "warmup": {(trialLength / 4).String()}}
		if b == workloads.OO7 {
			work["workload"], work["no-traversals"], ops = []string{"r", "rw", "w"}, []string{fmt.Sprint(!o.Traversals)}, shortOps*(1+cores/8)
			if o.Traversals {
				length, ops = setting.Given{"ops": {fmt.Sprint(longOps)}}, longOps
			}
		}
		onMachine = append(onMachine, merged(cells, work, length))
		inSimulator = append(inSimulator, merged(cells, work, setting.Given{"ops": {fmt.Sprint(ops)}, "simulate": {fmt.Sprint(cores)}, "model": {cmp.Or(o.Model, workloads.DefaultMachine)}}))
	}
	count := cmp.Or(o.Count, DefaultCount)
	if measured, err = plan(onMachine, count); err != nil {
		return nil, nil, err
	}
	simulated, err = plan(inSimulator, min(count, simulatedCount))
	return measured, simulated, err
}

func merged(parts ...setting.Given) setting.Given {
	all := setting.Given{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

// plan leaves out an engine that runs on one thread alone.
func plan(matrices []setting.Given, count int) (*sweep.Plan, error) {
	var planner sweep.Planner
	for _, given := range matrices {
		if err := planner.Add(sweep.Matrix{Given: given}); err != nil {
			return nil, err
		}
	}
	specs, err := planner.Specs(context.Background())
	if err != nil {
		return nil, err
	}
	var cells []record.Config
	for _, spec := range specs {
		cells = append(cells, spec.Cells...)
	}
	scales := map[string]bool{}
	for _, c := range cells {
		scales[c.STM] = scales[c.STM] || c.Threads > 1
	}
	if cells = slices.DeleteFunc(cells, func(c record.Config) bool { return !scales[c.STM] }); len(cells) == 0 {
		return nil, errors.New("no engine is left that runs on more than one thread")
	}
	return sweep.NewPlan(sweep.Spec{Cells: cells, Count: count})
}
