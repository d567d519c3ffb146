package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

const (
	screenWidth = 80
	labelWidth  = 12
)

// printRecord describes a run on one screen, and any explanation on a second. Histograms follow.
func printRecord(w io.Writer, r record.Record) {
	printField(w, "engine", engineText(r.Config))
	printField(w, "workload", workloadText(&r))
	if r.Simulated() {
		printField(w, "simulated", machine.DescribeSimulation(&r)+". All times and rates are virtual")
	}
	if p := r.Pinning; p != nil {
		printField(w, "pinned", fmt.Sprintf("to processors %s: %s", strings.Trim(fmt.Sprint(p.Processors), "[]"), machine.DescribeTopology(p.Topology)))
	}
	printResult(w, r)
	printDisturbance(w, r)
	if len(r.Operations) > 0 {
		printMeasured(w, r)
	}
	if len(r.Census.Start) > 0 {
		printField(w, "structure", censusText(r.Census, r.Verified != record.Unverified))
	}
	if m := r.Memory; m.LiveHeapBytes > 0 {
		text := fmt.Sprintf("%s live, %s allocated", stats.Bytes(m.LiveHeapBytes), stats.Bytes(m.AllocatedBytes))
		if m.GCCPUShare != nil {
			text += ", " + stats.Percent(*m.GCCPUShare) + " of CPU in GC"
		}
		if m.PeakRSSBytes > 0 {
			text += ", " + stats.Bytes(m.PeakRSSBytes) + " peak"
		}
		printField(w, "memory", text)
	}
	printField(w, "verified", verifiedText(r))
	for _, note := range runNotes(r) {
		printField(w, "note", note)
	}
	if r.Time != nil {
		fmt.Fprintln(w)
		_ = report.WriteExplanation(w, &r) // a write error is caught by Run
	}
	printHistograms(w, r)
}

// printResult gives what the run was for: a mix's throughput or a job's time, if it is ok.
func printResult(w io.Writer, r record.Record) {
	simulated := report.IfSimulated(r.Simulated())
	switch {
	case r.Status != record.StatusOK:
		printField(w, "status", string(r.Status)+": "+r.Cause)
		return
	case r.Config.Job:
		printField(w, "finished", fmt.Sprintf("in %s (%s %sops/s)", strings.TrimSpace(stats.Seconds(r.ElapsedS)+" "+simulated), stats.Number(*r.OpsPerS), simulated))
	default:
		printField(w, "throughput", fmt.Sprintf("%s %sops/s (%s with the failed ones)", stats.Number(*r.OpsPerS), simulated, stats.Number(*r.OpsPerSWithFailed)))
	}
	for _, c := range r.Categories {
		if !c.Apart {
			continue
		}
		text := fmt.Sprintf("%s: %s %sops/s", c.Name, stats.Number(float64(c.Succeeded)/r.ElapsedS), simulated)
		if c.Background {
			text += ", not in the throughput"
		} else {
			text += ", in up to " + stats.Count(c.MaxAttempts, "attempt")
		}
		printField(w, "apart", text)
	}
	var numbers []string
	for _, name := range slices.Sorted(maps.Keys(r.Outcome)) {
		numbers = append(numbers, name+" "+r.Outcome[name].String())
	}
	if numbers != nil {
		printField(w, "outcome", strings.Join(numbers, ", "))
	}
}

// printDisturbance says why the throughput, or a timeout, may mislead.
func printDisturbance(w io.Writer, r record.Record) {
	if r.Disturbed {
		text := "the machine took " + stats.Percent(r.LostShare) + " of the run's time"
		if r.SuspendedS >= 0.01 {
			text += ", and the process stood still for " + stats.Seconds(r.SuspendedS)
		}
		printField(w, "disturbed", text+". Measure again when it is quiet")
	}
}

// printField wraps text at the screen's edge, beside its label.
func printField(w io.Writer, label, text string) {
	line := fmt.Sprintf("%-*s", labelWidth-1, label)
	for word := range strings.FieldsSeq(printable(text)) {
		if len(line) >= labelWidth && len(line)+1+len(word) > screenWidth {
			fmt.Fprintln(w, line)
			line = strings.Repeat(" ", labelWidth-1)
		}
		line += " " + word
	}
	fmt.Fprintln(w, line)
}

func engineText(c record.Config) string {
	text := c.STM
	if own := variant.Of(&c).Brief().Own(); len(own) > 0 {
		text += " (" + param.Words(own) + ")"
	}
	for _, option := range variant.Options {
		if value := c.STMParams[option.Name]; value != "" {
			text += ", " + option.Label + " " + value
		}
	}
	return text + ", " + stats.Count(c.Threads, "thread")
}

func workloadText(r *record.Record) string {
	return fmt.Sprintf("%s, seed %d", setting.Of(r).In(setting.Subject, setting.Work).With(setting.Input, r.Config.Input).Title(), r.Config.Seed)
}

func printMeasured(w io.Writer, r record.Record) {
	text := fmt.Sprintf("%s succeeded, %s failed, %s unfinished", stats.Grouped(r.Ops.Succeeded), stats.Grouped(r.Ops.Failed), stats.Grouped(r.Ops.Unfinished))
	if r.Ops.Unfinished > 0 {
		mix := slices.DeleteFunc(slices.Clone(r.Operations), func(op record.OperationStats) bool { return op.Background })
		oldest := slices.MaxFunc(mix, func(a, b record.OperationStats) int { return cmp.Compare(a.UnfinishedAgeNS, b.UnfinishedAgeNS) })
		text += fmt.Sprintf(" (oldest %s, %s)", oldest.Name, stats.Nanos(oldest.UnfinishedAgeNS))
	}
	printField(w, "operations", text)
	if r.Simulated() {
		printField(w, "time", fmt.Sprintf("%s simulated, with the cores busy for %s; %s steps", stats.Seconds(r.ElapsedS), stats.Seconds(r.CPUS), stats.Grouped(r.Simulation.Steps)))
	} else {
		printField(w, "time", fmt.Sprintf("%s measured, %s of CPU; the build took %s", stats.Seconds(r.ElapsedS), stats.Seconds(r.CPUS), stats.Seconds(r.BuildS)))
	}
	if r.DrainS != nil && *r.DrainS >= r.ElapsedS/100 {
		why := "for the operations in flight"
		if r.LeastOps > 1 {
			why = fmt.Sprintf("to finish the operations in flight, and at least the %s that this mix needs", stats.Grouped(r.LeastOps))
		}
		printField(w, "drain", stats.Seconds(*r.DrainS)+" of that came after the deadline, "+why)
	}
	if r.Convergence != nil {
		printField(w, "iterations", convergenceText(r))
	}
	printField(w, "aborts", abortsText(r.Aborts))
	printField(w, "wasted", stats.Percent(r.WastedShare)+" of the time in attempts")
	printField(w, "starved", cmp.Or(strings.Join(r.Starved, " "), "none"))

	t := document.NewTable(report.IfSimulated(r.Simulated())+"latency", ">finished", ">median", ">99%", ">max", ">aborts")
	var timed uint64
	for _, c := range r.Categories {
		times := []string{stats.None, stats.None, stats.None}
		if c.Succeeded+c.Failed > 0 {
			times = []string{stats.Nanos(c.P50NS), stats.Nanos(c.P99NS), stats.Nanos(c.MaxNS)}
		}
		if c.SampleSize > 0 {
			timed, times[2] = timed+c.SampleSize, "≤ "+times[2]
		}
		t.Add(c.Name, stats.Grouped(c.Succeeded+c.Failed), times[0], times[1], times[2], stats.Grouped(c.Aborts))
	}
	fmt.Fprintf(w, "\n%s\n", t.Text(""))
	if timed > 0 {
		printField(w, "sampled", "the latencies and the wasted time come from "+stats.Grouped(timed)+" timed operations; --ttc-histograms times them all")
	}
}

func convergenceText(r record.Record) string {
	v, want := r.Convergence, r.Config.Converge
	if r.Status != record.StatusOK {
		return fmt.Sprintf("stopped in number %d", len(v.Iterations))
	}
	verdict := "settled"
	if !v.Settled {
		verdict = "never settled"
	}
	return fmt.Sprintf("%s: the last %d varied by %s, against a target of %s. This is number %d; the first gave %s ops/s",
		verdict, want.Window, stats.Percent(v.CV), stats.Percent(want.Target), len(v.Iterations), stats.Number(*v.Iterations[0].OpsPerS))
}

func abortsText(a record.Aborts) string {
	causes := slices.Sorted(maps.Keys(a.Causes))
	slices.SortStableFunc(causes, func(x, y string) int { return cmp.Compare(a.Causes[y], a.Causes[x]) })
	for i, cause := range causes {
		causes[i] = cause + " " + stats.Grouped(a.Causes[cause])
	}
	if len(causes) == 0 {
		return "0"
	}
	return stats.Grouped(a.Total) + ": " + strings.Join(causes, ", ")
}

func censusText(c record.Censuses, recounted bool) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(c.Start)) {
		part := kind + " " + stats.Grouped(c.Start[kind])
		if recounted {
			part += "->" + stats.Grouped(c.End[kind])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func verifiedText(r record.Record) string {
	switch {
	case r.Verified == record.VerifiedReplay:
		return "invariants hold, and the sequential replay agrees"
	case r.Verified == record.Unverified:
		return "no"
	case r.Failure == record.FailureReplay:
		return "no: invariants hold, but the sequential replay disagrees"
	}
	return "invariants hold, and no update was lost; no sequential replay checked the results"
}

// runNotes says what a reader should know before trusting the figures.
func runNotes(r record.Record) (notes []string) {
	noteIf := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	noteIf(r.Config.Explain && r.Time == nil, "there is no explanation, since the measured interval did not run to the end of every thread")
	if r.Simulated() {
		cores := r.Config.SimulatedCores
		noteIf(r.Config.Threads > cores, fmt.Sprintf("oversubscribed: more threads than simulated cores (%d)", cores))
		noteIf(r.Simulation.Topology.Cores < cores, "the virtual cores are "+machine.DescribeTopology(r.Simulation.Topology))
		noteIf(r.Simulation.Unequal(), "no factors: "+table.NoFactors)
		noteIf(r.Simulation.WorkGuessed, "work guessed: "+table.WorkGuessed)
	} else {
		cores := machine.Cores(r.Env)
		oversubscribed := float64(r.Config.Threads) > cores
		noteIf(r.Time != nil, "explaining takes time: compare this throughput only with explained ones")
		noteIf(oversubscribed && cores == r.Env.CPUQuota, fmt.Sprintf("oversubscribed: more threads than cores in the CPU quota (%s)", stats.Trimmed(cores)))
		noteIf(oversubscribed && cores != r.Env.CPUQuota, fmt.Sprintf("oversubscribed: more threads than cores (%g)", cores))
		noteIf(r.Env.Race, "the race detector is on, so the times mean little")
	}
	noteIf(r.ReplayLogFull && !r.Config.Job, "ended early, since the replay's log was full")
	noteIf(r.ReplayLogFull && r.Config.Job, "had no replay, since the replay's log was full")
	return notes
}

func printHistograms(w io.Writer, r record.Record) {
	const barWidth = 40
	for _, op := range r.Operations {
		if len(op.Histogram) == 0 {
			continue
		}
		finished := op.Succeeded + op.Failed
		fmt.Fprintf(w, "\n%s: %stime to completion of %s\n", printable(op.Name), report.IfSimulated(r.Simulated()), stats.Grouped(finished))
		t := document.NewTable(">up to", ">operations", "")
		for _, b := range op.Histogram {
			t.Add(stats.Nanos(b.UpToNS), stats.Grouped(b.Count), strings.Repeat("#", int((b.Count*barWidth+finished-1)/finished)))
		}
		fmt.Fprint(w, t.Text("  "))
	}
}
