package paper

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
)

const longGroup, otherGroup = "OO7, long traversals", "OO7, other operations"

// studySizes are the objects in a transaction, as the study gives them.
var studySizes = []struct {
	group   string
	objects float64
}{{longGroup, 100_000}, {otherGroup, 10_000}, {string(workloads.List), 64}, {string(workloads.Hash), 2}, {string(workloads.RBTree), 7}}

func groupOf(p workloads.OperationProfile) string {
	switch {
	case p.Benchmark != workloads.OO7:
		return string(p.Benchmark)
	case p.Category == oo7.LongTraversal.String():
		return longGroup
	}
	return otherGroup
}

var sizeFinding = finding{
	number: 1, name: "size", minCores: 1, measuredOnly: true,
	statement: "Transactions are far larger than in microbenchmarks",
	rule: "An operation's size is the mean number of distinct Vars that it reads or writes, index nodes included, on one thread. It is a count, so it has no interval. " +
		"The largest in each group must come within a factor of 3 of the study's figure, or pass it. The largest long traversal must also be 100 times any microbenchmark operation.",
	analyse: func(l *lab) analysis {
		largest := map[string]workloads.OperationProfile{}
		for _, p := range l.Profile {
			if p.Samples > 0 && p.Objects > largest[groupOf(p)].Objects {
				largest[groupOf(p)] = p
			}
		}
		size := func(group string) float64 {
			if p, ok := largest[group]; ok {
				return p.Objects
			}
			return math.NaN()
		}
		t := document.NewTable("", "largest operation", ">objects", ">in the study")
		for _, s := range studySizes {
			t.Add(s.group, largest[s.group].Name, stats.Trimmed(size(s.group)), stats.Trimmed(s.objects))
		}
		micro := 0.0
		for _, b := range micros {
			micro = max(micro, size(string(b)))
		}
		return analysis{tables: []*document.Table{t}, figures: []plots.Figure{componentsFigure(l.Profile)}, claims: []claim{
			counted("largest long traversal over the largest microbenchmark operation", size(longGroup)/micro, 100, stats.Times),
			counted("objects in the largest long traversal", size(longGroup), studySizes[0].objects/3, stats.Number),
			counted("objects in the largest other operation", size(otherGroup), studySizes[1].objects/3, stats.Number),
		}}
	},
}

func profileTable(profile []workloads.OperationProfile) *document.Table {
	t := document.NewTable("benchmark", "operation", ">samples", ">objects", ">at most", ">read", ">written", ">allocated", ">time")
	for _, p := range profile {
		t.Add(string(p.Benchmark), p.Name, fmt.Sprint(p.Samples), stats.Trimmed(p.Objects), stats.Trimmed(float64(p.MaxObjects)),
			stats.Trimmed(p.Reads), stats.Trimmed(p.Writes), stats.Bytes(p.AllocatedBytes), stats.Seconds(p.TimeNS/1e9))
	}
	return t
}

// components are the first two principal components of some observations.
type components struct {
	scores, loadings *mat.Dense // a row for each observation, and for each variable
	shares           [2]float64 // of the variance
}

// principal standardizes each column of x in place, and finds its components.
func principal(x *mat.Dense) (c components, ok bool) {
	rows, columns := x.Dims()
	for j := range columns {
		mean, deviation := stat.MeanStdDev(mat.Col(nil, j, x), nil)
		for i := range rows {
			x.Set(i, j, (x.At(i, j)-mean)/max(deviation, 1e-9))
		}
	}
	var pc stat.PC
	if rows <= columns || !pc.PrincipalComponents(x, nil) {
		return c, false
	}
	var vectors mat.Dense
	pc.VectorsTo(&vectors)
	variances := pc.VarsTo(nil)
	c.loadings, c.scores = mat.NewDense(columns, 2, nil), new(mat.Dense)
	for k := range c.shares {
		// A component's sign is arbitrary. Make its weight on the second variable positive.
		v := mat.Col(nil, k, &vectors)
		floats.Scale(math.Copysign(1, v[1]), v)
		c.loadings.SetCol(k, v)
		c.shares[k] = variances[k] / floats.Sum(variances)
	}
	c.scores.Mul(x, c.loadings)
	return c, true
}

func componentsFigure(profile []workloads.OperationProfile) plots.Figure {
	var measured []workloads.OperationProfile
	var values []float64
	for _, p := range profile {
		if p.Samples > 0 {
			measured = append(measured, p)
			values = append(values, math.Log1p(p.Reads), math.Log1p(p.Writes), math.Log1p(p.AllocatedBytes), math.Log1p(p.TimeNS))
		}
	}
	if len(measured) == 0 {
		return plots.Figure{Name: "components"}
	}
	c, ok := principal(mat.NewDense(len(measured), 4, values))
	if !ok {
		return plots.Figure{Name: "components"}
	}
	axis := func(k int) plots.Axis {
		return plots.Axis{Label: fmt.Sprintf("principal component %d (%.0f%% of the variance)", k+1, 100*c.shares[k])}
	}
	panel := plots.Panel{X: axis(0), Y: axis(1)}
	for i, p := range measured {
		point := plots.Point{X: c.scores.At(i, 0), Y: c.scores.At(i, 1)}
		if !slices.Contains(micros, p.Benchmark) { // theirs would overlap
			point.Label = p.Name
		}
		series := string(p.Benchmark)
		if p.Benchmark == workloads.OO7 {
			series = p.Category
		}
		addPoint(&panel, series, point)
	}
	return plots.Figure{
		Name: "components", Title: "The operations of every benchmark", Kind: plots.Scatter, Panels: []plots.Panel{panel},
		Caption: fmt.Sprintf("Principal components of the standardized logarithms of objects read, objects written, bytes allocated and time, on one thread of %s. "+
			"The first weighs them %.2f, and the second %.2f.", workloads.DefaultEngine, mat.Col(nil, 0, c.loadings), mat.Col(nil, 1, c.loadings)),
	}
}
