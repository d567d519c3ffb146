// Package genome registers the benchmark genome, from STAMP: it puts a gene together again from overlapping segments.
//
// Time is linear in n. Part of it grows with the square of g, as in the original: the table of one-letter prefixes
// has only four lists in use, and each insertion walks one of them.
//
// # Outcome
//
//   - segments: the segments that were cut from the gene, with duplicates.
//   - unique: the distinct segments.
//   - chains: the chains of overlapping segments that are left at the end.
//   - length: the letters in the sequence that the chains spell.
//   - is_gene: 1 if that sequence is the gene, and otherwise 0. A run can be valid either way.
//
// # Differences from the original
//
//   - The original reads a finished table with no transaction. Here the read-only operation read does so, and meets
//     no conflict. It runs once for each bucket of the set, once for each lookup of a suffix, and once for each 64
//     entries at the end.
//   - A segment is an offset into the gene, and not a copy. It is still hashed and compared by its letters.
//   - The number of unique segments is the sum of the threads' own counts, and not of the buckets' sizes.
//   - A thread's share of the work never runs past the end, as the original's can with many threads.
//   - The defaults are STAMP's setting for a simulator.
//
// Package stamp lists the differences that all the programs share.
package genome

import (
	"cmp"
	"context"
	"flag"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "genome",
		Summary:    "STAMP: gene sequencing, in phases that fill hash tables and join segments",
		Job:        true,
		Parameters: declare,
	})
}

const (
	longestGene    = 1 << 18
	longestSegment = 256
	mostSegments   = 1 << 28
	// mostBuckets bounds g times s. A bucket and its link take about 150 bytes.
	mostBuckets = 1 << 24
)

const (
	opDeduplicate = iota
	opClaim
	opIndex
	opMatch
	opRead
)

type parameters struct{ geneLength, segmentLength, segments int }

func declare(flags *flag.FlagSet) workloads.Planner {
	p := new(parameters)
	flags.IntVar(&p.geneLength, "g", 256, "the length of the gene")
	flags.IntVar(&p.segmentLength, "s", 16, "the length of a segment")
	flags.IntVar(&p.segments, "n", 16384, "how many segments are drawn at random, before any gaps are filled")
	return p.plan
}

func (p *parameters) plan(workloads.Settings) (workloads.Plan, error) {
	if err := cmp.Or(
		param.InRange("g", p.geneLength, 2, longestGene),
		param.InRange("s", p.segmentLength, 2, min(longestSegment, p.geneLength)),
		param.InRange("n", p.segments, 1, mostSegments),
		param.InRange("g times s", p.geneLength*p.segmentLength, 4, mostBuckets),
	); err != nil {
		return workloads.Plan{}, err
	}
	return workloads.Plan{
		Operations: []workloads.Operation{
			opDeduplicate: {Name: "deduplicate", Summary: "add 12 segments to the set of unique ones"},
			opClaim:       {Name: "claim", Summary: "take a free entry for a unique segment"},
			opIndex:       {Name: "index", Summary: "file an entry under one prefix of its segment"},
			opMatch:       {Name: "match", Summary: "join two chains of segments, if their ends overlap"},
			opRead:        {Name: "read", Summary: "read what an earlier phase has finished", ReadOnly: true},
		},
		Transactions: int64(p.segments/segmentsPerTx + min(p.geneLength, p.segments)*(p.segmentLength+3) + p.geneLength),
		// The tables of short prefixes have few keys, so one list can hold most of the segments.
		Accesses: 1024 + 8*p.geneLength,
		Brief:    true,
		BuildProgram: func(ctx context.Context, mem *stm.Memory, threads int) (workloads.Program, error) {
			return build(ctx, mem, p.draw(), threads)
		},
	}, nil
}
