// Package paper repeats the experiments of the 2008 study of STMs under STMBench7,
// and judges each of its nine findings from the measurements.
//
// A finding is a function from measurements to claims. The same function, given no
// measurements, says which trials it needs, so the plan and the analysis cannot
// drift apart, and findings that ask for the same cell share its trials.
package paper

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// Options choose how much of the study to run. The zero Options leave none of it out.
type Options struct {
	// Quick takes one mix, fewer thread counts and managers, and shorter trials.
	Quick bool
	// Only holds findings' numbers. Empty means all.
	Only []int
	// Count, Duration and Size replace the defaults.
	Count    int
	Duration time.Duration
	Size     oo7.Size
	// Traversals puts the long traversals into the mixes.
	Traversals bool
	// EqualPaths runs every engine under inline=off, so that each access is one call to the engine.
	EqualPaths bool
	// SimulatedCores, if given, are those of every trial. It then does fixed work, unless it has a Duration.
	SimulatedCores int
	// Model replaces the machine on which the whole study is simulated.
	Model string
}

func (o Options) simulated() bool { return o.SimulatedCores != 0 }

func kindOf(simulated bool) string {
	if simulated {
		return "simulated"
	}
	return "measured"
}

// kind is the word for the study's figures.
func (o Options) kind() string { return kindOf(o.simulated()) }

// A Study is a choice of findings, with the setting of their experiments.
type Study struct {
	Options
	env      record.Env
	findings []finding

	cores int
	// contended is the thread count at which engines are ranked, and crowded one well past the cores.
	contended, crowded int
	threads            []int
	mixes              []record.Workload
	// A simulated study runs in full on model, and tests its claims on otherModels too.
	model       string
	otherModels []string
}

// studyCores and studyThreads are the most that the study had.
const studyCores, studyThreads = 8, 24

// New plans a study for the machine that env describes.
func New(o Options, env record.Env) *Study {
	s := &Study{Options: o, env: env, cores: cmp.Or(o.SimulatedCores, max(int(machine.Cores(env)), 1))}
	s.contended = min(max(s.cores, 2), studyCores)
	s.crowded = min(max(studyThreads, 3*s.cores), workloads.MaxThreads)
	s.Count, s.Size = cmp.Or(o.Count, stats.MinSamples), cmp.Or(o.Size, oo7.Default)
	length := time.Second
	s.mixes, s.threads = record.Workloads(), distinct(1, 2, 4, studyCores, studyThreads, s.contended)
	if o.Quick {
		length, s.mixes, s.threads = 400*time.Millisecond, []record.Workload{record.ReadWrite}, []int{1, s.contended}
	}
	if o.simulated() {
		s.chooseMachines()
	} else {
		s.Duration = cmp.Or(o.Duration, length)
	}
	for _, f := range findings() {
		if (len(o.Only) == 0 || slices.Contains(o.Only, f.number)) && !(f.measuredOnly && o.simulated()) {
			s.findings = append(s.findings, f)
		}
	}
	return s
}

func distinct(numbers ...int) []int { return slices.Compact(slices.Sorted(slices.Values(numbers))) }

// A finding is one of the study's, with the experiment that tests it.
type finding struct {
	number int
	name   string
	// statement is what the study found, and rule how the claims are measured.
	statement, rule string
	minCores        int
	// measuredOnly says that more cores have nothing to add to it.
	measuredOnly bool
	analyse      func(*lab) analysis
}

func findings() []finding {
	return []finding{
		sizeFinding, crashFinding, detectionFinding, policyFinding, validationFinding,
		acquireFinding, managerFinding, waitFinding, rankingFinding,
	}
}

// ParseFinding finds a finding's number, from that or from its name in any letter case.
func ParseFinding(text string) (int, error) {
	for _, f := range findings() {
		if text == strconv.Itoa(f.number) || strings.EqualFold(text, f.name) {
			return f.number, nil
		}
	}
	return 0, fmt.Errorf("unknown finding %q (choose from %s)", text, FindingNames())
}

// FindingNames lists the findings' numbers and names.
func FindingNames() string {
	var names []string
	for _, f := range findings() {
		names = append(names, fmt.Sprintf("%d %s", f.number, f.name))
	}
	return strings.Join(names, ", ")
}

func (s *Study) includes(f finding) bool {
	return slices.ContainsFunc(s.findings, func(g finding) bool { return g.number == f.number })
}

// cells returns the timed configurations that the findings need, each once.
func (s *Study) cells() (configs []record.Config) {
	once := *s
	once.Count = 1 // the cells are the same, and the count is not yet checked against its limit
	first := once.newLab(Measurements{})
	for _, l := range first.machines() {
		for _, f := range s.findings {
			f.analyse(l)
		}
		for _, c := range l.asked {
			if l == first || l.claimed[c] {
				configs = append(configs, l.config(c))
			}
		}
	}
	return configs
}
