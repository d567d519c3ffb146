package sweep

import (
	"context"
	"io"
	"runtime/metrics"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/cmd/internal/energy"
	"github.com/stmbench7-go/stmbench7/internal/buildid"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// TrialCommand is the one argument with which a sweep starts the program again.
const TrialCommand = "sweep-trial"

// A request is what a sweep asks of a child process.
type request struct {
	Config record.Config
	// Build is the sweep's own, which spares the child from hashing the same executable.
	Build string
	// Sysfs is where to find the energy counters, if they are to be read.
	Sysfs string
	// Probe asks for the peak of the memory that the limit governs. The run ends as
	// soon as that overruns the limit.
	Probe bool
}

// A reply is the child's answer.
type reply struct {
	Record record.Record
	// Peak, in bytes, answers a probe. If it overran, there is no Record.
	Peak int64
}

// Serve is the child's side of a sweep: it runs the one trial that in describes.
// The process must exit when it returns, since the trial may still be running.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return child.Answer(in, out, func(req request, say func(reply) error) (err error) {
		buildid.Inherit(req.Build)
		var answer reply
		if req.Probe {
			answer, err = probe(ctx, req.Config)
		} else {
			answer.Record, err = measure(ctx, req.Config, req.Sysfs)
		}
		if err != nil {
			return err
		}
		return say(answer)
	})
}

// measure runs c, and reads the energy counters around the measured interval alone.
func measure(ctx context.Context, c record.Config, sysfs string) (record.Record, error) {
	if sysfs == "" {
		return workloads.Run(ctx, c)
	}
	var (
		interval *energy.Interval
		usage    energy.Usage
		o        workloads.Options
	)
	meter, unavailable := energy.Open(sysfs)
	if unavailable == nil {
		o.OnStart = func() { interval = meter.Start() }
		o.OnStop = func() { usage, unavailable = interval.Stop() }
	}
	r, err := o.Run(ctx, c)
	switch {
	case unavailable != nil:
		r.Energy = &record.Energy{Unavailable: unavailable.Error()}
	case r.Status == record.StatusOK:
		r.Energy = &record.Energy{Joules: usage.Joules, Watts: usage.Watts()}
		if r.Ops.Succeeded > 0 {
			r.Energy.JoulesPerOp = usage.Joules / float64(r.Ops.Succeeded)
		}
	}
	return r, err
}

// lookEvery is short beside a collection, and the runtime gives memory back only
// after one, so a look misses little of a peak.
const lookEvery = time.Millisecond

// probe runs c and watches its memory, from the build to the end of the measured
// interval. The checks and the replay that follow are not the workload's.
func probe(ctx context.Context, c record.Config) (reply, error) {
	var (
		rec     record.Record
		o       workloads.Options
		err     error
		stopped = make(chan struct{})
		ended   = make(chan struct{})
	)
	o.OnStop = func() {
		stopped <- struct{}{}
		<-stopped
	}
	go func() {
		defer close(ended)
		rec, err = o.Run(ctx, c)
	}()
	var peak int64
	for look, watching := time.Tick(lookEvery), true; watching; {
		atStop := false
		select {
		case <-look:
		case <-stopped:
			atStop, watching = true, false
		case <-ended:
			watching = false
		}
		if peak = max(peak, governedBytes()); overruns(peak, c.MemLimit) {
			return reply{Peak: peak}, nil
		}
		if atStop {
			close(stopped)
		}
	}
	<-ended
	return reply{rec, peak}, err
}

// governedBytes returns the quantity that the runtime holds against its memory limit.
func governedBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
