// Package intruder registers the benchmark intruder: STAMP's detection of network intrusions, with three
// transactions for each packet.
//
// Flows of text are cut into packets, which are shuffled into one queue. A thread captures a packet, files it under
// its flow, and collects a complete flow if there is one. It then searches that flow for signatures, outside any
// transaction.
//
// # Outcome
//
// The outcome is the original's on any number of threads.
//
//   - packets: the packets that were captured.
//   - attacks: the flows that hold a signature, whether by design or by chance.
//
// # Differences from the original
//
//   - The default n is 65,536. STAMP's is 1,048,576.
//   - reassemble reads the size of a list just before its insertion, and not just after.
//   - The tests of a packet's header are left out, since no packet is malformed, here or in STAMP.
//   - The detector searches a copy of the flow. The flow itself is kept for the check.
//
// Package stamp lists the differences that all the programs share.
package intruder

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "intruder",
		Summary:    "STAMP's intrusion detection: short transactions that contend for two queues and a tree",
		Job:        true,
		Parameters: declare,
	})
}

const (
	mostLength = 4096
	mostFlows  = 1 << 24
	// mostVolume limits flows times length. There are about a quarter as many packets, all made before the run.
	mostVolume = 400_000_000
	// deepest is the most nodes on a way down a red-black tree of mostFlows.
	deepest = 48
)

const (
	opCapture = iota
	opReassemble
	opCollect
)

type parameters struct {
	attackPercent, length, flows int
	seed                         int64
}

func declare(flags *flag.FlagSet) workloads.Planner {
	p := new(parameters)
	flags.IntVar(&p.attackPercent, "a", 10, "the percentage of flows that are made to be attacks")
	flags.IntVar(&p.length, "l", 16, "the most bytes, and so the most packets, in any other flow, up to 4,096")
	flags.IntVar(&p.flows, "n", 1<<16, "how many flows there are, up to 16,777,216")
	flags.Int64Var(&p.seed, "s", 1, "the seed from which the flows are drawn, up to 4,294,967,295")
	return func(workloads.Settings) (workloads.Plan, error) { return p.plan() }
}

func (p parameters) plan() (workloads.Plan, error) {
	if err := cmp.Or(
		param.InRange("a", p.attackPercent, 0, 100), param.InRange("l", p.length, 1, mostLength),
		param.InRange("n", p.flows, 1, mostFlows), param.InRange("s", p.seed, 0, math.MaxUint32)); err != nil {
		return workloads.Plan{}, err
	}
	if volume := int64(p.flows) * int64(p.length); volume > mostVolume {
		return workloads.Plan{}, fmt.Errorf("n times l must be at most %d, not %d", mostVolume, volume)
	}
	return workloads.Plan{
		Operations: []workloads.Operation{
			opCapture:    {Name: "capture", Summary: "take the next packet from the stream"},
			opReassemble: {Name: "reassemble", Summary: "file a packet under its flow, and queue the flow if that completes it"},
			opCollect:    {Name: "collect", Summary: "take a complete flow, if there is one, to search it for signatures"},
		},
		Transactions: 3 * p.meanPackets(),
		// The queue of complete flows holds at most one for each thread, and a push may have to copy it.
		Accesses: 8*deepest + 3*p.length + workloads.MaxThreads,
		Brief:    true,
		BuildProgram: func(ctx context.Context, mem *stm.Memory, threads int) (workloads.Program, error) {
			return build(ctx, mem, p, threads)
		},
	}, nil
}

// meanPackets estimates the length of the stream. An attack has two or three packets, and any other flow (l+3)/4 on average.
func (p parameters) meanPackets() int64 {
	return int64(p.flows) * int64(10*p.attackPercent+(100-p.attackPercent)*(p.length+3)) / 400
}
