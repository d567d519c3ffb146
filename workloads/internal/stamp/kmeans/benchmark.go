// Package kmeans registers the benchmark kmeans, from STAMP: it groups points around their nearest centres, round after round.
//
// On one thread, and from the same points, the centres are the original's to the last bit. On several threads the
// points are added in another order, so the last bits and even the number of rounds can differ.
//
// # Outcome
//
// If the points are clustered for several numbers of clusters, all but rounds describe the last clustering.
//
//   - rounds: the rounds in all.
//   - clusters: the clusters that have points.
//   - inertia: the sum of the points' squared distances from their centres.
//   - centre_squares: the sum of the squares of the coordinates of those clusters' centres.
//
// # Differences from the original
//
//   - The sequential step reads and clears the sums in transactions, called collect: one for each cluster, and one
//     for the round's counts. They meet no conflict.
//   - A dimension that never varies is scaled to 0. The original divides by zero there.
//   - The original's flag -z is zscore=off.
//   - The defaults are STAMP's high-contention setting for a simulator, and m=40 gives its low-contention setting.
//     The original's defaults are m=13,n=4,t=0.001.
//   - Generated points have the distribution of the original's random inputs, but not their values.
//   - The binary input format (-b) is not read.
//
// Package stamp lists the differences that all the programs share.
package kmeans

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"strconv"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "kmeans",
		Summary:    "STAMP: k-means clustering, in rounds of private work and small updates",
		Job:        true,
		Input:      "a point on each line, after its ID",
		Parameters: declare,
	})
}

const (
	mostClusters   = 1024
	mostDimensions = 1024
	mostPoints     = 1 << 22
	// mostValues bounds the points times their dimensions.
	mostValues = 1 << 25
)

const (
	opAdd = iota
	opClaim
	opReport
	opCollect
)

type parameters struct {
	most      int
	threshold float64
	zScore    param.OnOff
	// These are empty unless they are given, since their defaults depend on the others and on the input.
	fewest, points, dimensions, centres string
}

func declare(flags *flag.FlagSet) workloads.Planner {
	p := &parameters{zScore: true}
	flags.IntVar(&p.most, "m", 15, "the most clusters")
	flags.StringVar(&p.fewest, "n", "", "the fewest clusters, by default m: the points are clustered once for each number from n to m")
	flags.Float64Var(&p.threshold, "t", 0.05, "the rounds end once no more than this share of the points has changed cluster")
	flags.Var(&p.zScore, "zscore", "scale each dimension to a mean of 0 and a deviation of 1: on or off")
	flags.StringVar(&p.points, "points", "", "with no input, how many points to generate from the seed, by default 2048")
	flags.StringVar(&p.dimensions, "d", "", "with no input, their dimensions, by default 16")
	flags.StringVar(&p.centres, "c", "", "with no input, how many centres they lie around, by default 16")
	return p.plan
}

// count reads a parameter that may be empty, and leaves it in its usual spelling.
func count(name string, text *string, usual, most int) (int, error) {
	n, err := param.ParseInteger[int64](cmp.Or(*text, strconv.Itoa(usual)))
	if err != nil {
		return 0, fmt.Errorf("%s cannot be %.40q (want a whole number from 1 to %d)", name, *text, most)
	}
	*text = strconv.FormatInt(n, 10)
	return int(n), param.InRange(name, n, 1, int64(most))
}

func (p *parameters) plan(s workloads.Settings) (workloads.Plan, error) {
	fewest, err := count("n", &p.fewest, p.most, p.most)
	if err := cmp.Or(param.InRange("m", p.most, 1, mostClusters), err, param.InRange("t", p.threshold, 0, 1)); err != nil {
		return workloads.Plan{}, err
	}
	from, err := p.source(s)
	if err != nil {
		return workloads.Plan{}, err
	}
	// The number of rounds is not known in advance, so the plan assumes a typical number.
	const rounds = 4
	return workloads.Plan{
		Operations: []workloads.Operation{
			opAdd:     {Name: "add", Summary: "add a point to the sums of its nearest cluster"},
			opClaim:   {Name: "claim", Summary: "take the next three points"},
			opReport:  {Name: "report", Summary: "add to the number of points that changed cluster"},
			opCollect: {Name: "collect", Summary: "between rounds, read and clear one cluster's sums, or the round's counts"},
		},
		Transactions: rounds * int64(p.most-fewest+1) * int64(from.count+from.count/pointsPerClaim),
		Accesses:     2 * (from.dimensions + 2),
		Brief:        true,
		LockName:     lockName,
		BuildProgram: func(ctx context.Context, mem *stm.Memory, threads int) (workloads.Program, error) {
			points := from.make()
			if p.zScore {
				points.standardize()
			}
			return build(ctx, mem, problem{points, fewest, p.most, float32(p.threshold)}, threads)
		},
	}, nil
}

// A source makes a new copy of the points for each build.
type source struct {
	count, dimensions int
	make              func() points
}

func (p *parameters) source(s workloads.Settings) (source, error) {
	if s.Input != nil {
		if p.points+p.dimensions+p.centres != "" {
			return source{}, fmt.Errorf("the shape of generated points (points, d and c) %w to points from a file", stm.ErrNotApplicable)
		}
		read, err := parse(s.Input)
		if err != nil {
			return source{}, err
		}
		return source{read.count(), read.dimensions, read.clone}, nil
	}
	n, badCount := count("points", &p.points, 2048, mostPoints)
	dimensions, badDimensions := count("d", &p.dimensions, 16, mostDimensions)
	centres, badCentres := count("c", &p.centres, 16, mostClusters)
	return source{n, dimensions, func() points { return generate(s.Seed, n, dimensions, centres) }},
		cmp.Or(badCount, badDimensions, badCentres, param.InRange("points times d", int64(n)*int64(dimensions), 1, mostValues))
}
