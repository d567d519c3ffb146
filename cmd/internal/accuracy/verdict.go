package accuracy

import (
	"fmt"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
)

// A model passes if its median error, and each family's bias, are within these.
const mostError, mostBias = 0.15, 0.20

// A summary has the medians over some rows. The bias is the median of the errors with their signs.
// The noise is the median error that a perfect model would show.
type summary struct {
	cells                 int
	absError, bias, noise float64
	// margin is how far noise can move the median error or the bias, 95 times in 100.
	margin float64
}

// marginFactor turns the noise into the margin of a median of one cell. The noise is a median of absolute errors,
// and their standard deviation is 1.48 times that. A median's standard error is 1.25 times a mean's, and the margin is 1.96 of those.
const marginFactor = 1.48 * 1.25 * 1.96

func (c *Comparison) summarize(chosen func(row) bool) summary {
	var absolute, signed, noise []float64
	// The rows of one engine and mix share their trials on one thread, so they count as one independent cell.
	independent := map[*table.Cell]bool{}
	for _, r := range c.rows {
		if e := r.signedError(); chosen(r) && !math.IsNaN(e) {
			absolute, signed, noise = append(absolute, math.Abs(e)), append(signed, e), append(noise, r.noise)
			independent[r.alone] = true
		}
	}
	return summary{len(signed), median(absolute), median(signed), median(noise), marginFactor * median(noise) / math.Sqrt(float64(len(independent)))}
}

// A Verdict is what a comparison says of the model.
type Verdict string

// The verdicts. A pass and a failure both need a figure that is clear of its limit by more than noise could explain.
const (
	Pass      Verdict = "PASS"
	Fail      Verdict = "FAIL"
	Undecided Verdict = "UNDECIDED"
)

// A criterion is one figure of a summary, with its limit.
type criterion struct {
	summary
	what        string
	size, limit float64
}

func (c criterion) met() bool { return c.size+c.margin <= c.limit }

// missed allows for the whole noise, however many cells there are, since noise adds to the size of each one's error.
func (c criterion) missed() bool { return c.size-max(c.noise, c.margin) > c.limit }

func (c criterion) String() string {
	side := "within"
	if c.size > c.limit {
		side = "over"
	}
	return fmt.Sprintf("%s is %s, %s the limit of %s", c.what, stats.Percent(c.size), side, stats.Percent(c.limit))
}

// Verdict judges the model, and says why.
func (c *Comparison) Verdict() (Verdict, string) {
	if len(c.rows) == 0 {
		return Undecided, "no speed-up was measured"
	}
	lacking := func(r row) bool {
		return r.samples.N < stats.MinSamples || math.IsNaN(r.signedError())
	}
	if i := slices.IndexFunc(c.rows, lacking); i >= 0 {
		r := c.rows[i]
		if r.samples.N < stats.MinSamples {
			return Undecided, fmt.Sprintf("%s has %d measured speed-ups on %s at %d threads, and it takes %d", r.engine, r.samples.N, r.workName(), r.threads, stats.MinSamples)
		}
		return Undecided, fmt.Sprintf("%s has no simulated speed-up on %s at %d threads", r.engine, r.workName(), r.threads)
	}
	all := c.summarize(anyRow)
	criteria := []criterion{{all, "the median error", all.absError, mostError}}
	for _, f := range families {
		if s := c.summarize(f.has); s.cells > 0 {
			criteria = append(criteria, criterion{s, "the bias for " + string(f), math.Abs(s.bias), mostBias})
		}
	}
	if i := slices.IndexFunc(criteria, criterion.missed); i >= 0 {
		return Fail, criteria[i].String()
	}
	if open := slices.DeleteFunc(criteria, criterion.met); len(open) > 0 {
		return Undecided, open[0].String() + ", but by less than the noise: raise --count"
	}
	if all.noise >= mostError {
		return Undecided, "the noise is as large as the error that is allowed: raise --count"
	}
	return Pass, fmt.Sprintf("the median error is within %s, and each family's bias within %s", stats.Percent(mostError), stats.Percent(mostBias))
}
