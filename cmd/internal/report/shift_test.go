package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func compared(t *testing.T, before, after []record.Record) *Comparison {
	t.Helper()
	c, err := Compare(New(before), New(after), Gate{Threshold: 0.05, Strict: true})
	require.NoError(t, err)
	return c
}

// said returns the comparison's text with single spaces.
func said(t *testing.T, c *Comparison) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, c.Document().WriteText(&out))
	return strings.Join(strings.Fields(out.String()), " ")
}

// A noise makes up the two files of a comparison.
type noise struct {
	// ofTrial is the standard deviation of each trial by itself, and ofSeed that of what a seed does to both of its trials.
	ofTrial, ofSeed       float64
	logNormal, otherSeeds bool
}

func (n noise) files(random *rand.Rand, count int, change float64) (before, after []record.Record) {
	factor := func(deviation float64) float64 {
		if n.logNormal {
			return math.Exp(deviation * random.NormFloat64())
		}
		return 1 + deviation*random.NormFloat64()
	}
	var old, new []float64
	for range count {
		seed := factor(n.ofSeed)
		if old = append(old, 1000*seed*factor(n.ofTrial)); n.otherSeeds {
			seed = factor(n.ofSeed)
		}
		new = append(new, 1000*(1+change)*seed*factor(n.ofTrial))
	}
	return trials("tl2", 2, old...), with(trials("tl2", 2, new...), func(r *record.Record) {
		if n.otherSeeds {
			r.Config.Seed += 1000
		}
	})
}

func TestHowOftenTheGatePasses(t *testing.T) {
	for _, c := range []struct {
		change, noise, least, most float64
		runs                       int
	}{{change: -0.15, noise: 0.10, most: 5, runs: 100}, {noise: 0.02, least: 90, most: 100, runs: 200}} {
		for _, otherSeeds := range []bool{false, true} {
			kinds := map[string]noise{"independent": {ofTrial: c.noise}, "half from the seed": {ofTrial: c.noise / math.Sqrt2, ofSeed: c.noise / math.Sqrt2}}
			if !otherSeeds {
				kinds["beside 20% from the seed"] = noise{ofTrial: c.noise, ofSeed: 0.2}
			}
			for _, kind := range table.SortedKeys(kinds) {
				for _, logNormal := range []bool{false, true} {
					n, random, passes := kinds[kind], rand.New(rand.NewPCG(1, 2)), 0.0
					n.logNormal, n.otherSeeds = logNormal, otherSeeds
					for range c.runs {
						if before, after := n.files(random, 6, c.change); !compared(t, before, after).Failed() {
							passes += 100 / float64(c.runs)
						}
					}
					result := fmt.Sprintf("change %g, noise %g (%s), other seeds %t, log-normal %t: %.1f passes in 100", c.change, c.noise, kind, otherSeeds, logNormal, passes)
					t.Log(result)
					assert.True(t, c.least <= passes && passes <= c.most+1e-9, result)
				}
			}
		}
	}
}

func TestAnUndecidedCellSaysWhatWouldDecideIt(t *testing.T) {
	before, after := trials("tl2", 2, 100, 100, 100, 100, 100, 100), trials("tl2", 2, 90, 95, 99, 101, 105, 110)
	found := regexp.MustCompile(`only a loss of more than 7\.4% is ruled out; about (\d+) trials on each side would decide it`).FindStringSubmatch(said(t, compared(t, before, after)))
	require.NotNil(t, found)
	count, err := strconv.Atoi(found[1])
	require.NoError(t, err)

	// Those ratios have a standard deviation of 7.1%, which is 5% on each side.
	random, passes := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		if before, after := (noise{ofTrial: 0.05}).files(random, count, 0); !compared(t, before, after).Failed() {
			passes++
		}
	}
	assert.InDelta(t, 160, passes, 20)
	assert.Contains(t, said(t, compared(t, before, trials("tl2", 2, 70, 80, 95.1, 95.1, 110, 130))), "more than 1,000 trials")
}

func TestRatesApartAreJudgedToo(t *testing.T) {
	counting := func(rate float64, counts ...uint64) []record.Record {
		return with(six("tl2", 2, rate), func(r *record.Record) {
			r.Categories = []record.OperationStats{{Name: "churn", Apart: true, Counts: record.Counts{Succeeded: counts[int(r.Config.Seed)%len(counts)]}}}
		})
	}
	fixedWork := func(background bool, records []record.Record) []record.Record {
		return with(records, func(r *record.Record) {
			r.Config.Duration, r.Config.Ops, r.Categories[0].Background = 0, 1000, background
		})
	}
	const longer = "too few of its operations finish in a trial, so it takes longer trials"
	for name, c := range map[string]struct {
		before, after []record.Record
		passes        bool
		want          string
	}{
		"unchanged":                  {counting(1000, 8500), counting(1390, 8500), true, "6+6 faster"},
		"traded for throughput":      {counting(1000, 8500), counting(1390, 100), false, "+39.0% 6+6 REGRESSION in churn"},
		"starved":                    {counting(1000, 8500), counting(1000, 0), false, "REGRESSION in churn"},
		"starved, in four trials":    {counting(1000, 8500)[:4], counting(1000, 0)[:4], false, "REGRESSION in churn"},
		"starved all along":          {counting(1000, 0), counting(1000, 0), true, "was zero"},
		"starved no more":            {counting(1000, 0, 0, 1), counting(1000, 8500), true, "to unbounded 6+6 faster"},
		"noisy":                      {counting(1000, 8500), counting(1000, 7000, 8500, 10000), false, "tl2, 2 threads, churn: only a loss of more than 16.3% is ruled out; about "},
		"no longer reported":         {counting(1000, 8500), six("tl2", 2, 1000), false, "too few samples in churn"},
		"rare, and equal by luck":    {counting(1000, 2), counting(1000, 2), false, longer},
		"rare, and one fewer":        {counting(1000, 2), counting(1000, 1), false, longer},
		"rare, and often zero":       {counting(1000, 0, 1, 2), counting(1000, 1, 0, 0), false, longer},
		"rare, in fixed work":        {fixedWork(false, counting(1000, 2)), fixedWork(false, counting(1000, 2)), true, "within threshold"},
		"mostly zero, in fixed work": {fixedWork(false, counting(1000, 0, 0, 1)), fixedWork(false, counting(1000, 0, 0, 1)), false, longer},
		"rare, in the background":    {fixedWork(true, counting(1000, 2)), fixedWork(true, counting(1000, 2)), false, longer},
		"rare, in two simulations":   {with(counting(1000, 0, 2), simulate), with(counting(1000, 0, 2), simulate), true, "within threshold"},
	} {
		got := compared(t, c.before, c.after)
		assert.Equal(t, c.passes, !got.Failed(), name)
		assert.Contains(t, said(t, got), c.want, name)
	}
}
