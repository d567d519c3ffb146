package paper

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A Result is a study with its verdicts.
type Result struct {
	lab        *lab
	judgements []judgement
	command    string
	// beside is the simulated study that goes with a measured one, or the reverse, if there is one.
	beside *Result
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
		if c := t.Config; !cellOf(c).hasResult(t.Status, t.Failure) && !slices.Contains(faulty.SizeFaults(), c.STM) {
			lines = append(lines, fmt.Sprintf("%v, seed %d: %s: %s", cellOf(c), c.Seed, t.Status, t.Cause))
		}
	}
	return lines
}

// prefix begins each title of a simulated study.
func (r *Result) prefix() string {
	sample := *r.lab.sample()
	sample.Config.Model = r.lab.machineName()
	return machine.Heading(&sample)
}

func (f finding) heading() string { return fmt.Sprintf("%d. %s", f.number, f.statement) }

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
		d.Section(fmt.Sprintf("%s%d %s: %s", r.prefix(), j.number, j.name, j.summary()))
		lines := []string{"the study: " + j.statement}
		for _, c := range j.rulings {
			figures := c.figures()
			for i, l := range r.lab.machines() {
				figures[i] += l.where()
			}
			lines = append(lines, fmt.Sprintf("%s: %s is %s; it must be above %s", c.outcome(), c.quantity, strings.Join(figures, "; "), c.describeBar()))
		}
		d.List(lines...)
	}
	r.addCaveats(&d)
	r.addSideBySide(&d, func(f finding) string { return fmt.Sprintf("%d %s", f.number, f.name) })
	return d.WriteText(w)
}

// both returns the measured study and the simulated one. Either may be nil.
func (r *Result) both() (measured, simulated *Result) {
	if r.lab.simulated() {
		return r.beside, r
	}
	return r, r.beside
}

// addSideBySide sets the simulated verdicts, if there are any, beside the measured ones.
func (r *Result) addSideBySide(d *document.Document, name func(finding) string) {
	measured, simulated := r.both()
	if simulated == nil {
		return
	}
	heading := "measured"
	if measured != nil {
		heading += " on " + stats.Count(measured.lab.cores, "core")
	}
	t := document.NewTable("finding", heading, "simulated on "+stats.Count(simulated.lab.cores, "core"))
	for _, f := range findings() {
		t.Add(name(f), measured.verdictOn(f, "not measured"), simulated.verdictOn(f, "not simulated"))
	}
	d.Section("Measured and simulated verdicts")
	d.Table(t)
	if measured == nil {
		d.Paragraph("For the measured verdicts, run paper into the same folder without --simulate.")
	}
}

// verdictOn takes a nil Result for one with no findings.
func (r *Result) verdictOn(f finding, absent string) string {
	if r != nil {
		if i := slices.IndexFunc(r.judgements, func(j judgement) bool { return j.number == f.number }); i >= 0 {
			return r.judgements[i].summary()
		}
	}
	return absent
}

// addCaveats lists the trials that failed or livelocked, and the cells that are flagged.
func (r *Result) addCaveats(d *document.Document) {
	if failures := r.Failures(); len(failures) > 0 {
		d.Section(r.prefix() + "Failed trials")
		d.Paragraph("These give no figures. If one is invalid, nor do the other trials of its cell.")
		d.List(failures...)
	}
	var flagged, livelocks []string
	for _, l := range r.lab.machines() {
		elsewhere := ""
		if l != r.lab {
			elsewhere = "," + l.where()
		}
		for _, c := range l.asked {
			name, trials := c.String()+elsewhere, l.found[c].AllTrials()
			if flag := flagOf(trials); flag != 0 {
				flagged = append(flagged, fmt.Sprintf("%s: %v", name, flag))
			}
			if n := countLivelocks(trials); n > 0 {
				livelocks = append(livelocks, fmt.Sprintf("%s: %d of %d", name, n, len(trials)))
			}
		}
	}
	if len(livelocks) > 0 {
		d.Section(r.prefix() + "Livelocks")
		d.Paragraph("Trials of these cells stopped committing, and count as a throughput of zero.")
		d.List(livelocks...)
	}
	if len(flagged) > 0 {
		d.Section(r.prefix() + "Flagged cells")
		d.Paragraph("No claim rests on a skewed cell, whose costly operations an earlier release cut off at the deadline, or on a disturbed trial. " +
			"For a skewed cell, measure again with this release, into a new folder. " +
			"To measure a disturbed trial again, delete its line from the trials file and repeat the command.")
		d.List(flagged...)
	}
}

// document returns the whole report, which names the commands that made it.
func (r *Result) document() *document.Document {
	d := &document.Document{Title: "The study's findings on this machine"}
	r.addSideBySide(d, finding.heading)
	measured, simulated := r.both()
	var kinds, differences []string
	for _, study := range []*Result{measured, simulated} {
		if study != nil {
			study.addFindings(d)
			kinds, differences = append(kinds, study.lab.kind()), append(differences, study.lab.differences()...)
		}
	}
	if simulated != nil {
		d.Title = "The study's findings, " + strings.Join(kinds, " and ")
	}

	d.Section("Method")
	d.List(method...)
	d.Section("How the setting differs from the study's")
	d.List(append(differences, commonDifferences...)...)
	if measured != nil && len(measured.lab.Profile) > 0 {
		d.Section("Profile of each operation")
		d.Paragraph("Means over the samples that succeeded, on one thread of " + workloads.DefaultEngine + ".")
		d.Table(profileTable(measured.lab.Profile))
	}
	return d
}

func (r *Result) addFindings(d *document.Document) {
	var values []string // a column for each machine
	for _, l := range r.lab.machines() {
		values = append(values, ">"+l.kind()+l.where()+" (95% interval)")
	}
	d.Section(r.prefix() + "Verdicts")
	t := document.NewTable(slices.Concat([]string{"finding", "verdict", "deciding claim"}, values, []string{">must be above"})...)
	for _, j := range r.judgements {
		t.Add(slices.Concat([]string{j.heading(), j.summary(), j.decisive.quantity}, j.decisive.figures(), []string{j.decisive.describeBar()})...)
	}
	d.Table(t)
	d.List(r.lab.describe()...)
	d.Code(r.command)
	r.addCaveats(d)

	label := report.IfSimulated(r.lab.simulated())
	for _, j := range r.judgements {
		d.Section(r.prefix() + j.heading())
		d.Paragraph("Verdict: " + j.summary() + ".")
		d.Paragraph(j.rule)
		claims := document.NewTable(slices.Concat([]string{"claim"}, values, []string{">must be above", "outcome"})...)
		for _, c := range j.rulings {
			claims.Add(slices.Concat([]string{c.quantity}, c.figures(), []string{c.describeBar(), string(c.outcome())})...)
		}
		d.Table(claims)
		for _, t := range j.tables {
			labelled := document.Table{Columns: slices.Clone(t.Columns), Rows: t.Rows}
			labelled.Columns[0].Name = strings.TrimSpace(label + t.Columns[0].Name)
			d.Table(&labelled)
		}
		figures := slices.Clone(j.figures)
		for i, f := range figures {
			figures[i].Name, figures[i].Title = label+f.Name, r.prefix()+f.Title
		}
		d.Figures(figures...)
	}
}

var method = []string{
	"Every trial is a fresh process. Repetitions are interleaved, and within one every cell has the same seed.",
	"A score is the geometric mean of throughput over the mixes. Tables and figures give medians, with distribution-free 95% intervals.",
	"A ratio is the median of the ratios within each repetition. Its 95% interval is Student's t on their logarithms, or distribution-free if a throughput is zero.",
	"To beat the best of several is to beat each. Where a spread or a cost needs the best or worst itself, each repetition uses the one that the other repetitions pick, so that noise is not taken for a difference.",
	"A claim holds if its whole interval is above its bar, fails if none of it is, and is otherwise open. Intervals are not corrected for the number of claims.",
	fmt.Sprintf("A simulated claim holds or fails only if it does so on every named machine, and by more than the model's known error. "+
		"That is a factor of %g for a ratio, and %.0f points for a share of the pairs of engines. The named machines have their cores in pairs, as the study's had.", ratioError, 100*orderError),
	"A finding is reproduced if all its claims hold, not reproduced if any fails, and otherwise undecided.",
	fmt.Sprintf("Whatever its claims say, a finding is undecided on too few cores: 3, 4, 5, 8 and 9 take 2, and 6 and 7 take %d, since two threads never give a transaction more than one rival. "+
		"It is also undecided below the default size, and if it was measured under the race detector.", managerCores),
}

// describeMachine names where the trials ran. A resumed study may hold some from elsewhere, if the user insisted.
func (l *lab) describeMachine() (lines []string) {
	if l.simulated() {
		for _, m := range l.machines() {
			lines = append(lines, "Machine: simulated, "+machine.DescribeSimulation(m.sample()))
		}
		return lines
	}
	lines = []string{"Machine: " + machine.Describe(l.env)}
	for _, t := range slices.Concat(l.Trials, l.FaultTrials) {
		if other := "Some trials ran on: " + machine.Describe(t.Env); machine.Describe(t.Env) != machine.Describe(l.env) && !slices.Contains(lines, other) {
			lines = append(lines, other)
		}
	}
	return lines
}

func (l *lab) describe() []string {
	lines := l.describeMachine()
	if len(l.Trials) == 0 {
		return append(lines, fmt.Sprintf("Size: %s.", l.Size))
	}
	var mixes []string
	for _, mix := range l.mixes {
		mixes = append(mixes, string(mix))
	}
	return append(lines,
		fmt.Sprintf("Trials: %d, in %d repetitions of %s.", len(l.Trials), l.Count, l.describeLength()),
		fmt.Sprintf("Size: %s. Mixes: %s. Long traversals: %s. Inlined accesses: %s. Scores are at %d threads.",
			l.Size, strings.Join(mixes, ", "), new(param.OnOff(l.Traversals)), new(param.OnOff(!l.EqualPaths)), l.contended))
}

func (l *lab) differences() []string {
	if l.simulated() {
		return []string{fmt.Sprintf("Simulated cores: %d, against the study's %d real ones. A simulated verdict is about the model, whose costs are those of today's machines "+
			"and not of the study's. It has no garbage collector, and no limit on its caches or on memory bandwidth.", l.cores, studyCores)}
	}
	return []string{
		fmt.Sprintf("Cores: %d here, against the study's %d. A verdict is about this machine, and says nothing of the study's own measurements.", l.cores, studyCores),
		"A garbage collector, not manual memory management. It takes processor time from the workers, and no engine needs a scheme of its own to free memory safely.",
	}
}

var commonDifferences = []string{
	"Goroutines, not system threads. Go's scheduler preempts one that spins, and yielding costs far less than a system call.",
	"Steady rules, under which the structure keeps its size during a run. Under the original's it drifts.",
	"Fine-grained indexes: B+trees with a Var for each node, so that updates conflict only where they touch the same nodes.",
	"The engines are Go implementations of the algorithms, all working on objects. They are not the C and C++ libraries that the study measured.",
}
