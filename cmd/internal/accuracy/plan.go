// Package accuracy tests a simulator's model against the machine that it runs on. It
// measures and simulates the same cells, and compares their speed-ups over one thread.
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

// Options choose what to compare. The zero Options are the default model on every
// engine and thread count, in the three mixes without long traversals.
type Options struct {
	Model   string
	Engines []string
	// Threads are compared with one thread, which need not be among them.
	Threads []int
	// Count is the number of measured repetitions.
	Count int
	// Traversals puts the long traversals into the mixes.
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
)

// Plans returns the trials to measure, and those to simulate, on the machine that env describes.
func Plans(o Options, env record.Env) (measured, simulated *sweep.Plan, err error) {
	cores := min(int(machine.Cores(env)), workloads.MaxSimulatedCores)
	if cores < 2 {
		return nil, nil, errors.New("checking a model takes two cores, since it compares speed-ups")
	}
	cells := setting.Given{"stm": o.Engines, "threads": {"1"}, "workload": {"r", "rw", "w"}, "no-traversals": {fmt.Sprint(!o.Traversals)}}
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

	onMachine := setting.Given{"duration": {trialLength.String()}, "warmup": {(trialLength / 4).String()}}
	inSimulator := setting.Given{"ops": {fmt.Sprint(shortOps * (1 + cores/8))}, "simulate": {fmt.Sprint(cores)}, "model": {cmp.Or(o.Model, "default")}}
	if o.Traversals {
		onMachine = setting.Given{"ops": {fmt.Sprint(longOps)}}
		maps.Copy(inSimulator, onMachine)
	}
	count := cmp.Or(o.Count, DefaultCount)
	if measured, err = plan(cells, onMachine, count); err != nil {
		return nil, nil, err
	}
	simulated, err = plan(cells, inSimulator, min(count, simulatedCount))
	return measured, simulated, err
}

// plan leaves out an engine that runs on one thread alone.
func plan(lists, length setting.Given, count int) (*sweep.Plan, error) {
	var planner sweep.Planner
	maps.Copy(length, lists)
	if err := planner.Add(sweep.Matrix{Given: length}); err != nil {
		return nil, err
	}
	specs, err := planner.Specs(context.Background())
	if err != nil {
		return nil, err
	}
	cells := specs[0].Cells
	scales := map[string]bool{}
	for _, c := range cells {
		scales[c.STM] = scales[c.STM] || c.Threads > 1
	}
	if cells = slices.DeleteFunc(cells, func(c record.Config) bool { return !scales[c.STM] }); len(cells) == 0 {
		return nil, errors.New("no engine is left that runs on more than one thread")
	}
	return sweep.NewPlan(sweep.Spec{Cells: cells, Count: count})
}
