package workloads

import (
	"context"
	"math"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// measure runs the measured interval into the record, as often as it takes to converge.
// It returns the iteration that the record reports.
func (r *runner) measure(ctx context.Context) (measurement, *fault) {
	c, rec := r.config, &r.record
	var rates []float64
	for stream := uint64(1); ; stream++ {
		m, f := r.runInterval(ctx, intervalPlan{PhaseMeasure, stream, c.Duration, c.Ops > 0 || c.Job, r.fixedOps()})
		m.fill(rec)
		if c.Converge == nil {
			return m, f
		}
		if rec.Convergence == nil {
			rec.Convergence = new(record.Convergence)
		}
		v := rec.Convergence
		v.Iterations = append(v.Iterations, record.Iteration{ElapsedS: rec.ElapsedS, CPUS: rec.CPUS, Ops: rec.Ops, Aborts: rec.Aborts.Total})
		// Once the rates have settled, one more iteration runs and is reported. It had no part in the decision to stop,
		// so it is not picked for its luck.
		if f != nil || v.Settled || len(v.Iterations) == c.Converge.MaxIterations {
			return m, f
		}
		if rates = append(rates, *rate(rec.Ops.Succeeded, rec.ElapsedS)); len(rates) >= c.Converge.Window {
			v.CV, v.Settled = judge(*c.Converge, rates)
		}
	}
}

// judge returns the coefficient of variation of the last window of rates, and whether the window is a steady state.
// A window in which nothing got done is not steady.
func judge(c record.Converge, rates []float64) (cv float64, settled bool) {
	window := rates[len(rates)-c.Window:]
	var mean, squares float64
	for _, r := range window {
		mean += r / float64(len(window))
	}
	if mean == 0 {
		return 0, false
	}
	for _, r := range window {
		squares += (r - mean) * (r - mean)
	}
	cv = math.Sqrt(squares/float64(len(window)-1)) / mean
	return cv, cv < c.Target
}
