package paper

import (
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// managerCores is the fewest on which to rank managers: with two threads a
// transaction never has more than one rival, and waits form no chains.
const managerCores = 4

// managers are those that the findings compare, the study's two best first.
func (s *Study) managers() []string {
	names := []string{"greedy", "serializer", "polka", "aggressive"}
	if !s.Quick {
		names = append(names, "karma", "suicide", "backoff")
	}
	return names
}

func under(manager string, engines []cell) []cell {
	cells := make([]cell, len(engines))
	for i, c := range engines {
		cells[i] = cell{engine: c.engine, manager: manager}
	}
	return cells
}

var acquireFinding = finding{
	number: 6, name: "acquire", minCores: managerCores,
	statement: "Polka does better with lazy acquire, Greedy with eager",
	rule:      "On RSTM. The score of an acquire time is the geometric mean over its visible and invisible variants.",
	analyse: func(l *lab) analysis {
		chart := l.newChart("acquire", "Manager against acquire time")
		score := func(manager, acquire string, variants []cell) samples {
			s := l.score(under(manager, variants)...)
			chart.add(manager, acquire+" acquire", s)
			return s
		}
		claims := []claim{
			ratio("lazy over eager, under polka", score("polka", "lazy", lazyRSTM).over(score("polka", "eager", eagerRSTM)), 1),
			ratio("eager over lazy, under greedy", score("greedy", "eager", eagerRSTM).over(score("greedy", "lazy", lazyRSTM)), 1),
		}
		return analysis{claims: claims, figures: chart.figures()}
	},
}

var managerFinding = finding{
	number: 7, name: "managers", minCores: managerCores,
	statement: "Greedy and Serializer are the best managers",
	rule: "The score of a manager is the geometric mean over RSTM's two eager variants. The rivals are polka, aggressive, karma, suicide and backoff " +
		"(the first two in a quick run). two-phase is left out, since it is built on greedy.",
	analyse: func(l *lab) analysis {
		chart := l.newChart("managers", "Managers on eager engines")
		var scores []samples
		for _, manager := range l.managers() {
			cells := under(manager, eagerRSTM)
			scores = append(scores, l.score(cells...))
			for _, c := range cells {
				chart.add(manager, c.engine, l.score(c))
			}
		}
		return analysis{figures: chart.figures(), claims: []claim{
			beats("greedy over the best rival", scores[0], scores[2:]...),
			beats("serializer over the best rival", scores[1], scores[2:]...),
		}}
	},
}

var waitFinding = finding{
	number: 8, name: "waiting", minCores: 2,
	statement: "Busy waiting collapses past the core count, and yielding cures it",
	rule: "On rstm-eager-invisible under serializer, and on tinystm, in the read-write mix. Crowded is 24 threads, or three for each core if that is more. " +
		"A collapse loses more than half of the throughput at one thread for each core. A cure keeps more than half, and beats spinning.",
	analyse: func(l *lab) analysis {
		full := min(l.cores, workloads.MaxThreads)
		waits, threads := []contention.WaitPolicy{contention.Spin, contention.Yield}, distinct(full, l.crowded)
		if !l.Quick {
			waits, threads = contention.WaitPolicies(), distinct(append(threads, l.threads...)...)
		}
		var a analysis
		f := l.againstThreads("waiting", "Wait policies against threads", "Operations that succeeded, each second, in the read-write mix.")
		for _, c := range []cell{{engine: eagerInvisible.engine, manager: "serializer"}, tinySTM} {
			var lines []cell
			for _, w := range waits {
				lines = append(lines, c.waiting(w))
			}
			panel := l.threadPanel(c.label(), record.ReadWrite, threads, lines)
			for i, w := range waits {
				panel.Series[i].Name, panel.Series[i].Style = string(w), plots.Numbered(i)
			}
			f.Panels = append(f.Panels, panel)

			rate := func(w contention.WaitPolicy, threads int) samples {
				return l.rate(c.waiting(w).at(threads).in(record.ReadWrite))
			}
			spinning, yielding := rate(contention.Spin, l.crowded), rate(contention.Yield, l.crowded)
			a.claims = append(a.claims,
				ratio(c.label()+": spinning at the core count over crowded", rate(contention.Spin, full).over(spinning), 2),
				ratio(c.label()+": yielding crowded over at the core count", yielding.over(rate(contention.Yield, full)), 0.5),
				ratio(c.label()+": yielding over spinning, crowded", yielding.over(spinning), 1))
		}
		a.figures = []plots.Figure{f}
		return a
	},
}
