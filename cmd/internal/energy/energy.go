// Package energy measures what the processor packages use, from Linux's RAPL
// counters. It never estimates: where the counters cannot be trusted, the answer
// is an error that says why.
//
// The counters cover everything that runs on a package, so the machine should be otherwise
// idle. Most systems let only root read them, and most virtual machines have none.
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
	name string
	// die is set for a die of a package that has an earlier counter, at index first.
	die   bool
	first int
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

// A reading is one counter's value.
type reading struct {
	value uint64
	// echo says that the value may be that of the package's first die. Some kernels
	// show an AMD package's one counter under each die, where Intel's dies have their own.
	echo bool
}

func (m *Meter) read() ([]reading, error) {
	readings := make([]reading, len(m.counters))
	for i, c := range m.counters {
		value, err := c.readChecked()
		if err != nil {
			return nil, err
		}
		if readings[i].value = value; c.die {
			// One counter that is read three times gives values in order, wrapping aside.
			before := readings[c.first].value
			after, err := m.counters[c.first].readChecked()
			if err != nil {
				return nil, err
			}
			readings[i].echo = c.between(before, value) <= c.between(before, after)
		}
	}
	return readings, nil
}

func (c counter) readChecked() (uint64, error) {
	value, err := c.read()
	switch {
	case err != nil:
		return 0, fmt.Errorf("RAPL counter %s is unreadable: %w", c.name, err)
	case value > c.limit:
		return 0, fmt.Errorf("RAPL counter %s reads %d, past its range of %d", c.name, value, c.limit)
	}
	return value, nil
}

// between is the energy used from one value of the counter to a later one.
func (c counter) between(from, to uint64) uint64 {
	if to < from {
		to += c.limit
	}
	return to - from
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
	last          []reading // an echo here has been one at every reading
	used          []uint64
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
	var readings []reading
	if readings, in.err = in.meter.read(); in.err != nil {
		return
	}
	for i, r := range readings {
		in.used[i] += in.meter.counters[i].between(in.last[i].value, r.value)
		in.last[i] = reading{r.value, r.echo && in.last[i].echo}
	}
	in.polled = now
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
		if !in.last[i].echo {
			usage.Joules += float64(used) / 1e6
		}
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
