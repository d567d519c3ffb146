package paper

import (
	"cmp"
	"math"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// The study's engines, each with its default manager and validation.
var (
	tl2            = cell{engine: "tl2"}
	tinySTM        = cell{engine: "tinystm"}
	eagerInvisible = cell{engine: "rstm-eager-invisible"}
	eagerVisible   = cell{engine: "rstm-eager-visible"}
	lazyInvisible  = cell{engine: "rstm-lazy-invisible"}
	lazyVisible    = cell{engine: "rstm-lazy-visible"}

	lockBased = []cell{tl2, tinySTM}
	eagerRSTM = []cell{eagerInvisible, eagerVisible}
	lazyRSTM  = []cell{lazyInvisible, lazyVisible}
	allRSTM   = []cell{eagerInvisible, eagerVisible, lazyInvisible, lazyVisible}
	engines   = []cell{tl2, tinySTM, eagerInvisible, eagerVisible, lazyInvisible, lazyVisible}
)

// farAhead is the least ratio that counts as far ahead.
const farAhead = 1.5

var detectionFinding = finding{
	number: 3, name: "detection", minCores: 2,
	statement: "Early write/write and late read/write detection wins",
	rule: "The study's order is TinySTM, RSTM's eager invisible variant with the commit counter, and TL2, with TinySTM far ahead of TL2; " +
		"eager visible is RSTM's second best, and also ahead of TL2. Each of these is a claim on the engines' scores, and far ahead means by half. " +
		"The study names no manager for this ranking, so each RSTM variant is scored under its best of those in finding 7, and is beaten only if it is beaten under each.",
	analyse: func(l *lab) analysis {
		f := l.againstThreads("engines", "Engines against threads", "Operations that succeeded, each second, under each engine's default manager.")
		for _, mix := range l.mixes {
			f.Panels = append(f.Panels, l.threadPanel(string(mix)+" mix", mix, l.threads, engines))
		}
		header := []string{"score over tl2's"}
		for _, manager := range l.managers() {
			header = append(header, ">"+manager)
		}
		t, best, each := document.NewTable(header...), map[cell]samples{}, map[cell][]samples{}
		for _, variant := range allRSTM {
			var scores []samples
			row := []string{variant.engine}
			for _, manager := range l.managers() {
				score := l.score(under(manager, []cell{variant})...)
				scores, row = append(scores, score), append(row, stats.Times(score.over(l.score(tl2)).Median))
			}
			best[variant], each[variant] = l.best(scores...), scores
			t.Add(row...)
		}
		return analysis{tables: []*document.Table{t}, figures: []plots.Figure{f}, claims: []claim{
			beats("tinystm over rstm-eager-invisible", l.score(tinySTM), each[eagerInvisible]...),
			ratio("rstm-eager-invisible over tl2", best[eagerInvisible].over(l.score(tl2)), 1),
			beats("rstm-eager-invisible over rstm-eager-visible", best[eagerInvisible], each[eagerVisible]...),
			beats("rstm-eager-visible over the better lazy variant", best[eagerVisible], slices.Concat(each[lazyInvisible], each[lazyVisible])...),
			ratio("tinystm over tl2", l.score(tinySTM).over(l.score(tl2)), farAhead),
			ratio("rstm-eager-visible over tl2", best[eagerVisible].over(l.score(tl2)), 1),
		}}
	},
}

var policyFinding = finding{
	number: 4, name: "policy", minCores: 2,
	statement: "Policy matters more than locks against obstruction freedom",
	rule: "The lock-based family is tl2 and tinystm, and the obstruction-free one is RSTM's four variants, each under its default manager and under greedy. " +
		"A family's spread is its best score over its worst. The gap is the better family's best score over the other's best.",
	analyse: func(l *lab) analysis {
		locking, free := append(under("greedy", lockBased), lockBased...), append(under("greedy", allRSTM), allRSTM...)
		a, b := l.scores(locking), l.scores(free)
		bestA, bestB := l.best(a...), l.best(b...)
		gaps := []samples{l.per(bestA, bestB), l.per(bestB, bestA)}
		worstA, worstB := l.worst(a...), l.worst(b...)

		t := document.NewTable("", ">ratio (95% interval)")
		t.Add("spread among the lock-based", bestA.over(worstA).Format(stats.Times))
		t.Add("spread among the obstruction-free", bestB.over(worstB).Format(stats.Times))
		t.Add("best lock-based over best obstruction-free", bestA.over(bestB).Format(stats.Times))
		chart := l.newChart("policy", "The spread within each family")
		for _, c := range locking {
			chart.add(c.label(), "lock-based", l.score(c))
		}
		for _, c := range free {
			chart.add(c.label(), "obstruction-free", l.score(c))
		}
		return analysis{tables: []*document.Table{t}, figures: chart.figures(), claims: []claim{
			beats("lock-based spread over the gap", l.per(bestA, worstA), gaps...),
			beats("obstruction-free spread over the gap", l.per(bestB, worstB), gaps...),
		}}
	},
}

const (
	// hundredfold is where a ratio is nearer to 100 than to 10, in orders of magnitude.
	hundredfold = 30
	// stalled is the slowdown of a long traversal that counts as a stall.
	stalled = 10
)

var validationFinding = finding{
	number: 5, name: "validation", minCores: 2,
	statement: "Incremental validation costs up to a hundredfold, and stalls long traversals; without it, invisible reads come close to visible ones",
	rule: "On rstm-eager-invisible. The cost is throughput with validation at commit alone over throughput with incremental validation, in the mix where it is highest; " +
		"30 is where it is nearer to a hundred than to ten. T1 runs alone on one thread; a traversal that runs out of time is counted as finished, so that ratio is a lower bound. " +
		"Close means within 20%.",
	analyse: func(l *lab) analysis {
		mode := func(validation string) cell { return cell{engine: eagerInvisible.engine, validation: validation} }
		t1 := func(c cell) cell { c.threads, c.onlyT1 = 1, true; return c }

		chart := l.newChart("validation", "Validation modes")
		chart.Caption, chart.Panels[0].Y.Scale = "Operations that succeeded, each second.", plots.Log
		t := document.NewTable("validation", ">T1 traversals each second")
		var atCommit, incremental, costs []samples
		for _, mix := range l.mixes {
			rate := func(c cell) samples { return l.rate(c.at(l.contended).in(mix)) }
			cheap, costly := rate(mode("commit")), rate(mode("incremental"))
			atCommit, incremental, costs = append(atCommit, cheap), append(incremental, costly), append(costs, l.per(cheap, costly))
			for _, c := range []cell{mode("incremental"), mode("counter"), mode("commit"), eagerVisible} {
				chart.add(c.label(), string(mix)+" mix", rate(c))
			}
		}
		for _, validation := range []string{"incremental", "counter", "commit"} {
			t.Add(validation, l.rate(t1(mode(validation))).estimate().Format(stats.Number))
		}

		fast := l.rate(t1(mode("commit")))
		atMost := l.measure(t1(mode("incremental")), func(trial table.Trial) float64 {
			if trial.Status == record.StatusOK && trial.Succeeded > 0 {
				return rateOf(trial)
			}
			// A bound that puts the slowdown under the bar says nothing.
			if bound := float64(trial.Succeeded+1) / trial.ElapsedS; fast[trial.Repetition-1] > stalled*bound {
				return bound
			}
			return math.NaN()
		})
		return analysis{tables: []*document.Table{t}, figures: chart.figures(), claims: []claim{
			ratio("cost of incremental validation", l.pick(1, costs, atCommit).over(l.pick(1, costs, incremental)), hundredfold),
			ratio("slowdown of T1, at least", fast.over(atMost), stalled),
			ratio("invisible reads validated at commit, over visible reads", l.score(mode("commit")).over(l.score(eagerVisible)), 0.8),
		}}
	},
}

var micros = []record.Benchmark{workloads.List, workloads.Hash, workloads.RBTree}

// studied are the benchmarks that the study had.
var studied = append([]record.Benchmark{workloads.OO7}, micros...)

var rankingFinding = finding{
	number: 9, name: "ranking", minCores: 2,
	statement: "Rankings from microbenchmarks do not carry over",
	rule: "The six engines make 15 pairs. Each repetition's order on OO7 is predicted twice from the other repetitions: by a microbenchmark, and by OO7 itself, which allows for noise. " +
		"The quantity is the share of pairs that the first gets wrong less the share that the second does, averaged over the three microbenchmarks.",
	analyse: func(l *lab) analysis {
		on := func(b record.Benchmark) []samples {
			var cells []cell
			for _, c := range engines {
				cells = append(cells, c.on(b))
			}
			return l.scores(cells)
		}
		here := on(workloads.OO7)
		chart := l.newChart("ranking", "Engines on each benchmark")
		chart.Caption, chart.Panels[0].Y.Label = "Each engine's score over the best engine's, on the same benchmark.", "score over the best engine's"
		t := document.NewTable("benchmark", ">rank agreement with OO7 (Kendall's tau of the medians)")
		excess := make(samples, l.Count)
		for _, b := range studied {
			there := on(b)
			for i, c := range engines {
				chart.put(c.label(), string(b), report.At(0, there[i].over(l.best(there...))))
			}
			if b == workloads.OO7 {
				continue
			}
			median := func(s samples) float64 { return s.estimate().Median }
			t.Add(string(b), stats.Trimmed(1-2*disagreement(here, median, there, median)))
			for r := range excess {
				now, others := func(s samples) float64 { return s[r] }, func(s samples) float64 { return s.elsewhere(r) }
				excess[r] += (disagreement(here, now, there, others) - disagreement(here, now, here, others)) / float64(len(micros))
			}
		}
		return analysis{tables: []*document.Table{t}, figures: chart.figures(), claims: []claim{
			{quantity: "pairs of engines that microbenchmarks misorder, beyond noise", Estimate: excess.estimate(), bar: 0.1, format: stats.Percent, ofPairs: true},
		}}
	},
}

// disagreement is the share of pairs that two rankings order differently. A tie in one counts half.
func disagreement(a []samples, rankA func(samples) float64, b []samples, rankB func(samples) float64) float64 {
	xs, ys := make([]float64, len(a)), make([]float64, len(a))
	differ, pairs := 0.0, 0.0
	for i := range a {
		if xs[i], ys[i] = rankA(a[i]), rankB(b[i]); math.IsNaN(xs[i] + ys[i]) {
			return math.NaN()
		}
		for j := range i {
			differ += math.Abs(float64(cmp.Compare(xs[i], xs[j])-cmp.Compare(ys[i], ys[j]))) / 2
			pairs++
		}
	}
	return differ / pairs
}
