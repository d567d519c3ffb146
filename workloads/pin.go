package workloads

import (
	"fmt"
	"runtime"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/placement"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// resolvePin refuses a real run that cannot be pinned, since it would measure something other than what was asked for.
func (s *setup) resolvePin() (err error) {
	c := &s.config
	if c.Pin == "" {
		return nil
	}
	if c.Pin, err = record.ParsePin(string(c.Pin)); err != nil || c.SimulatedCores != 0 {
		return err
	}
	if _, err := system.Pinnable(); err != nil {
		return fmt.Errorf("the workers cannot be pinned: %w; leave --pin out", err)
	}
	return nil
}

// pinned returns each worker's processor, or nil unless the run is real and pinned. If there are more workers than
// processors, the further workers begin at the first processor again. The collector's threads are not pinned.
func (s *setup) pinned() (each []placement.Processor) {
	c := &s.config
	if c.Pin == "" || c.SimulatedCores != 0 {
		return nil
	}
	all, _ := system.Pinnable() // resolving has checked it
	ordered := placement.Order(all, c.Pin)
	for i := 0; i < c.Threads && len(ordered) > 0; i++ {
		each = append(each, ordered[i%len(ordered)])
	}
	return each
}

func describePinning(each []placement.Processor) *record.Pinning {
	if each == nil {
		return nil
	}
	p := &record.Pinning{Topology: placement.Count(each)}
	for _, processor := range each[:p.HardwareThreads] {
		p.Processors = append(p.Processors, processor.ID)
	}
	return p
}

// options makes a pinned worker yield through the system's sched_yield. A pinned worker is locked to its OS thread,
// so runtime.Gosched would hand its P to another thread and take it back, at the cost of two system calls. That
// handover is needed only if there are more workers than GOMAXPROCS.
func (h thisMachine) options() []stm.Option {
	if n := len(h.pinned); n == 0 || n > runtime.GOMAXPROCS(0) {
		return nil
	}
	return []stm.Option{stm.WithYield(system.Yield)}
}

// pin keeps the calling worker on its processor, if it has one, until it calls unpin.
func (h thisMachine) pin(worker int) (unpin func(), _ error) {
	if h.pinned == nil {
		return func() {}, nil
	}
	return system.Pin(h.pinned[worker].ID)
}
