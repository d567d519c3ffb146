package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/stmbench7-go/stmbench7/workloads/internal/placement"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// ErrDisturbed is in the error of a calibration that found the machine busy with other work.
var ErrDisturbed = errors.New("the machine is too disturbed to calibrate")

// A calibration keeps only what it measured undisturbed, and judges that by the same evidence as a run does. A
// disturbed step is taken again, so a hiccup costs only time. The time of disturbed steps adds up to a debt, which
// undisturbed steps pay off. The calibration is refused if the debt passes mostDebt.
//
// So a machine that becomes busy is refused within seconds. So is a machine whose disturbances keep spoiling over a
// quarter of the time.
const (
	mostDebt = 3 * time.Second
	// mostCharge is the most debt that one step adds, so that no single pause, however long, ends the calibration.
	mostCharge = time.Second
	// repayment is how much undisturbed time pays for a unit of debt.
	repayment = 3
)

// A quiet decides which steps of a calibration count.
type quiet struct {
	// watch runs work, which keeps the given number of threads busy. It returns how long work took, and the share of
	// that time that was lost to the rest of the machine.
	watch        func(threads int, work func()) (took time.Duration, lost float64)
	measureCosts func() sim.Costs
	// cores are the cores whose distances are measured. If there are none, unpinnable says why.
	cores      []placement.Processor
	unpinnable error
	// wasted is all the time of disturbed steps.
	debt, wasted time.Duration
}

func newQuiet(env record.Env) quiet {
	all, err := system.Pinnable()
	cores := oneOfEachCore(all)
	if len(cores) == 1 {
		cores, err = nil, errors.New("the process has the hardware threads of only one")
	}
	return quiet{cores: cores, unpinnable: err, measureCosts: MeasureCosts, watch: func(threads int, work func()) (time.Duration, float64) {
		m := system.Watch(work)
		return m.Elapsed, m.LostShare(env, threads)
	}}
}

// A step returns how long it took. If the step does not count, spoilt says why.
type step func() (took time.Duration, spoilt error)

// repeat takes a step until it counts. The error is [ErrDisturbed], or ctx's.
func (q *quiet) repeat(ctx context.Context, s step) error {
	for ctx.Err() == nil {
		took, spoilt := s()
		if spoilt == nil {
			q.debt = max(q.debt-took/repayment, 0)
			break
		}
		q.wasted += took
		if q.debt += min(took, mostCharge); q.debt > mostDebt && ctx.Err() == nil {
			return fmt.Errorf("%w: %v", ErrDisturbed, spoilt)
		}
	}
	return ctx.Err()
}

// undisturbed runs work, and gives the results of a [step].
func (q *quiet) undisturbed(threads int, work func()) (time.Duration, error) {
	took, lost := q.watch(threads, work)
	if lost >= system.DisturbedShare {
		return took, fmt.Errorf("other work took %.0f%% of a measurement's time", 100*lost)
	}
	return took, nil
}

// A measurement is one look at the machine.
type measurement struct {
	costs sim.Costs
	// distances are from one core to each of the others, or nil if no thread can be pinned.
	distances []float64
}

// machine measures the machine once. Most of the measuring needs only one core, and would not notice that other
// work has the second. So machine first tests that it can keep two cores busy.
func (q *quiet) machine(ctx context.Context) (m measurement, err error) {
	var refused error
	err = q.repeat(ctx, func() (time.Duration, error) {
		asked, spoilt := q.undisturbed(2, occupyTwoCores)
		if spoilt != nil {
			return asked, spoilt
		}
		took, spoilt := q.undisturbed(2, func() {
			if m.costs = q.measureCosts(); len(q.cores) > 0 {
				m.distances, refused = measureDistances(q.cores)
			}
		})
		return asked + took, cmp.Or(spoilt, m.plausible())
	})
	return m, cmp.Or(err, refused)
}

// occupyTwoCores keeps two cores busy, for long enough that one competing thread would take well over system.LeastLoss from it.
func occupyTwoCores() {
	var both sync.WaitGroup
	began := time.Now()
	for range 2 {
		both.Go(func() {
			for time.Since(began) < 4*system.LeastLoss {
			}
		})
	}
	both.Wait()
}
