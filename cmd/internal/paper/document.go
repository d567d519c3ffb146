package paper

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A Result is a study with its verdicts.
type Result struct {
	lab        *lab
	judgements []judgement
}

// Judge gives each finding its verdict.
func (s *Study) Judge(m Measurements) *Result {
	r := &Result{lab: s.newLab(m)}
	for _, f := range s.findings {
		r.judgements = append(r.judgements, r.lab.judge(f))
	}
	return r
}

// Failures describes each trial of a sound engine that did not end well.
func (r *Result) Failures() (lines []string) {
	for _, t := range slices.Concat(r.lab.Trials, r.lab.FaultTrials) {
		if c := t.Config; t.Status != workloads.StatusOK && !slices.Contains(faulty.SizeFaults(), c.STM) {
			lines = append(lines, fmt.Sprintf("%s on %s, %s mix, threads %d, seed %d: %s: %s",
				cellOf(c).label(), c.Benchmark, c.Workload, c.Threads, c.Seed, t.Status, t.Cause))
		}
	}
	return lines
}

func (j judgement) heading() string { return fmt.Sprintf("%d. %s", j.number, j.statement) }

func (j judgement) summary() string {
	if j.why != "" {
		return fmt.Sprintf("%s (%s)", j.verdict, j.why)
	}
	return string(j.verdict)
}

// WriteText writes the verdicts for a terminal.
func (r *Result) WriteText(w io.Writer) error {
	var d document.Document
	for _, j := range r.judgements {
		d.Section(fmt.Sprintf("%d %s: %s", j.number, j.name, j.summary()))
		lines := []string{"the study: " + j.statement}
		for _, c := range j.claims {
			lines = append(lines, fmt.Sprintf("%s: %s is %s; it must be above %s", c.outcome(), c.quantity, c.measured(), c.format(c.bar)))
		}
		d.List(lines...)
	}
	r.addCaveats(&d)
	return d.WriteText(w)
}

// addCaveats lists the trials that failed, and the cells that are flagged.
func (r *Result) addCaveats(d *document.Document) {
	if failures := r.Failures(); len(failures) > 0 {
		d.Section("Failed trials")
		d.List(failures...)
	}
	var flagged []string
	for _, c := range r.lab.asked {
		if flag := flagOf(r.lab.trials[c]); flag != 0 {
			flagged = append(flagged, fmt.Sprintf("%s on %s, %s mix, threads %d: %v", c.label(), c.benchmark, c.mix, c.threads, flag))
		}
	}
	if len(flagged) > 0 {
		d.Section("Flagged cells")
		d.Paragraph("No claim rests on a skewed cell, whose costly operations were left unfinished, or on a disturbed trial. " +
			"For a skewed cell, give a longer --duration, or measure fixed work with sweep --ops. " +
			"To measure a disturbed trial again, delete its line from the trials file and repeat the command.")
		d.List(flagged...)
	}
}

// Document returns the whole report, which names the command that made it.
func (r *Result) Document(command string) *document.Document {
	d := &document.Document{Title: "The study's findings on this machine"}
	d.Section("Verdicts")
	t := document.NewTable("finding", "verdict", "deciding claim", ">measured (95% interval)", ">must be above")
	for _, j := range r.judgements {
		t.Add(j.heading(), j.summary(), j.decisive.quantity, j.decisive.measured(), j.decisive.format(j.decisive.bar))
	}
	d.Table(t)
	d.List(r.lab.describe()...)
	d.Code(command)
	r.addCaveats(d)

	for _, j := range r.judgements {
		d.Section(j.heading())
		d.Paragraph("Verdict: " + j.summary() + ".")
		d.Paragraph(j.rule)
		claims := document.NewTable("claim", ">measured (95% interval)", ">must be above", "outcome")
		for _, c := range j.claims {
			claims.Add(c.quantity, c.measured(), c.format(c.bar), string(c.outcome()))
		}
		for _, t := range append([]*document.Table{claims}, j.tables...) {
			d.Table(t)
		}
		d.Figures(j.figures...)
	}

	d.Section("Method")
	d.List(method...)
	d.Section("How the setting differs from the study's")
	d.List(r.lab.differences()...)
	if len(r.lab.Profile) > 0 {
		d.Section("Profile of each operation")
		d.Paragraph("Means over the samples that succeeded, on one thread of " + workloads.DefaultEngine + ".")
		d.Table(profileTable(r.lab.Profile))
	}
	return d
}

var method = []string{
	"Every trial is a fresh process. Repetitions are interleaved, and within one every cell has the same seed.",
	"A score is the geometric mean of throughput over the mixes. Ratios are taken within each repetition; tables and figures give medians, with distribution-free 95% intervals.",
	"To beat the best of several is to beat each. Where a spread or a cost needs the best or worst itself, each repetition uses the one that the other repetitions pick, so that noise is not taken for a difference.",
	"A claim holds if its whole interval is above its bar, fails if none of it is, and is otherwise open. Intervals are not corrected for the number of claims.",
	"A finding is reproduced if all its claims hold, not reproduced if any fails, and otherwise undecided.",
	fmt.Sprintf("Whatever its claims say, a finding is undecided on too few cores: 3, 4, 5, 8 and 9 take 2, and 6 and 7 take %d, since two threads never give a transaction more than one rival. "+
		"It is also undecided below the default size, and under the race detector.", managerCores),
}

func (l *lab) describe() []string {
	// A resumed study may hold trials from elsewhere, if the user insisted.
	lines := []string{"Machine: " + report.Describe(l.env)}
	for _, t := range slices.Concat(l.Trials, l.FaultTrials) {
		if other := "Some trials ran on: " + report.Describe(t.Env); report.Describe(t.Env) != report.Describe(l.env) && !slices.Contains(lines, other) {
			lines = append(lines, other)
		}
	}
	if len(l.Trials) == 0 {
		return append(lines, fmt.Sprintf("Size: %s.", l.Size))
	}
	var mixes []string
	for _, mix := range l.mixes {
		mixes = append(mixes, string(mix))
	}
	return append(lines,
		fmt.Sprintf("Trials: %d, in %d repetitions of %v after %v of warm-up (a quarter of both for microbenchmarks; %d times as long under incremental validation or crowded spinning).",
			len(l.Trials), l.Count, l.Duration, l.Duration/5, stallFactor),
		fmt.Sprintf("Size: %s. Mixes: %s. Long traversals: %s. Scores are at %d threads.",
			l.Size, strings.Join(mixes, ", "), map[bool]string{true: "on", false: "off"}[l.Traversals], l.contended))
}

func (l *lab) differences() []string {
	return []string{
		fmt.Sprintf("Cores: %d here, against the study's %d. A verdict is about this machine, and says nothing of the study's own measurements.", l.cores, studyCores),
		"Goroutines, not system threads. Go's scheduler preempts one that spins, and yielding costs far less than a system call.",
		"A garbage collector, not manual memory management. It takes processor time from the workers, and no engine needs a scheme of its own to free memory safely.",
		"Steady rules, under which the structure keeps its size during a run. Under the original's it drifts.",
		"Fine-grained indexes: B+trees with a Var for each node, so that updates conflict only where they touch the same nodes.",
		"The engines are Go implementations of the algorithms, all working on objects. They are not the C and C++ libraries that the study measured.",
	}
}
