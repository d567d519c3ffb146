// Package energy measures what the processor packages use, from Linux's RAPL
// counters. It never estimates: where the counters cannot be trusted, the answer
// is an error that says why.
package energy

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Sysfs is where Linux shows the counters.
const Sysfs = "/sys"

// A counter shows one wrap-around by going down, but cannot show two. The smallest
// range in use, 65 kJ, lasts a minute at 1 kW, so readings must be closer than that.
const (
	pollEvery  = time.Second
	longestGap = time.Minute
)

// A Meter reads the counter of each processor package.
type Meter struct{ counters []counter }

// A counter counts microjoules up to limit, and then starts again from zero.
type counter struct {
	name  string
	limit uint64
	read  func() (uint64, error)
}

// Open finds the counters under a sysfs tree. It fails unless it can read every
// package's, since a part of the sum would pass for the whole.
func Open(sysfs string) (*Meter, error) {
	counters, err := findCounters(sysfs)
	if err != nil {
		return nil, err
	}
	m := &Meter{counters}
	if _, err := m.read(); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Meter) read() ([]uint64, error) {
	values := make([]uint64, len(m.counters))
	for i, c := range m.counters {
		value, err := c.read()
		switch {
		case err != nil:
			return nil, fmt.Errorf("RAPL counter %s is unreadable: %w", c.name, err)
		case value > c.limit:
			return nil, fmt.Errorf("RAPL counter %s reads %d, past its range of %d", c.name, value, c.limit)
		}
		values[i] = value
	}
	return values, nil
}

// A Usage is the energy of all packages over some time.
type Usage struct {
	Joules  float64
	Elapsed time.Duration
}

// Watts returns the mean power.
func (u Usage) Watts() float64 { return u.Joules / u.Elapsed.Seconds() }

// An Interval is a measurement in progress.
type Interval struct {
	meter      *Meter
	stop, done chan struct{}

	// The polling goroutine owns the rest until done is closed.
	began, polled time.Time
	last, used    []uint64
	err           error
}

// Start begins a measurement, which the caller must stop.
func (m *Meter) Start() *Interval {
	in := &Interval{meter: m, stop: make(chan struct{}), done: make(chan struct{}), used: make([]uint64, len(m.counters))}
	in.last, in.err = m.read()
	in.began = time.Now()
	in.polled = in.began
	go func() {
		defer close(in.done)
		for tick := time.Tick(pollEvery); ; {
			select {
			case <-in.stop:
				return
			case <-tick:
				in.poll(time.Now())
			}
		}
	}()
	return in
}

func (in *Interval) poll(now time.Time) {
	if in.err != nil {
		return
	}
	// Round drops the monotonic reading, which stands still while a machine sleeps.
	if gap := now.Round(0).Sub(in.polled.Round(0)); gap > longestGap {
		in.err = fmt.Errorf("the RAPL counters went unread for %v, and may have wrapped unseen", gap.Round(time.Second))
		return
	}
	var values []uint64
	if values, in.err = in.meter.read(); in.err != nil {
		return
	}
	for i, value := range values {
		if value < in.last[i] {
			value += in.meter.counters[i].limit
		}
		in.used[i] += value - in.last[i]
	}
	in.last, in.polled = values, now
}

// Stop ends the measurement. Call it once.
func (in *Interval) Stop() (Usage, error) {
	close(in.stop)
	<-in.done
	if in.poll(time.Now()); in.err != nil {
		return Usage{}, in.err
	}
	usage := Usage{Elapsed: in.polled.Sub(in.began)}
	for i, used := range in.used {
		if used == 0 { // as under some hypervisors; no powered package uses nothing
			return Usage{}, fmt.Errorf("RAPL counter %s did not advance", in.meter.counters[i].name)
		}
		usage.Joules += float64(used) / 1e6
	}
	return usage, nil
}

// Idle returns the mean power in watts over a rest of the given length.
func (m *Meter) Idle(ctx context.Context, rest time.Duration) (float64, error) {
	in := m.Start()
	select {
	case <-ctx.Done():
	case <-time.After(rest):
	}
	usage, err := in.Stop()
	if err := errors.Join(ctx.Err(), err); err != nil {
		return 0, err
	}
	return usage.Watts(), nil
}
