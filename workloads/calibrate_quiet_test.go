package workloads

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// onMachine returns a calibrator of one benchmark, on a made-up machine. Each step there takes 400 ms, of
// which lost gives the share that goes to other work. The steps that it has taken are counted.
func onMachine(lost func(step, threads int) float64) (k *calibrator, steps *int) {
	s := must(newSampler(Config{STM: "none", Benchmark: Hash, Keys: 4}))
	s.cards, steps = s.cards[:50], new(int)
	k = &calibrator{Calibration: Calibration{Duration: time.Hour}, began: time.Now(), work: []*sampler{s}}
	k.quiet.measureCosts = func() sim.Costs { return must(sim.Load(sim.Default)).Costs }
	asked := false
	k.quiet.watch = func(threads int, work func()) (time.Duration, float64) {
		*steps++
		share := lost(*steps, threads)
		// The first step on two threads only occupies the cores, and the second measures the costs.
		if threads == 1 || asked {
			work()
		}
		asked = threads == 2 && !asked && share < disturbedShare
		return 400 * time.Millisecond, share
	}
	return k, steps
}

func when(disturbed bool) float64 {
	if disturbed {
		return 0.4
	}
	return 0.05
}

func TestCalibrationSoonRefusesABusyMachine(t *testing.T) {
	for name, c := range map[string]struct {
		lost      func(step, threads int) float64
		mostSteps int
	}{
		"from the start":          {func(int, int) float64 { return when(true) }, 10},
		"on its second core":      {func(_, threads int) float64 { return when(threads == 2) }, 10},
		"only for the operations": {func(_, threads int) float64 { return when(threads == 1) }, 12},
		"later":                   {func(step, _ int) float64 { return when(step > 30) }, 40},
		"on and off":              {func(step, _ int) float64 { return when(step%6 >= 3) }, 30},
	} {
		k, steps := onMachine(c.lost)
		model, err := k.run(t.Context())
		assert.ErrorIs(t, err, ErrDisturbed, name)
		assert.ErrorContains(t, err, "other work took 40%", name)
		assert.Nil(t, model, name)
		assert.LessOrEqual(t, *steps, c.mostSteps, name)
	}
}

func TestCalibrationMeasuresAgainAfterAHiccup(t *testing.T) {
	var hiccup bool
	k, _ := onMachine(func(step, _ int) float64 {
		hiccup = step%11 == 0
		return when(hiccup)
	})
	sound := k.quiet.measureCosts()
	k.quiet.measureCosts = func() sim.Costs {
		c := sound
		if hiccup {
			c.Move *= 20
		}
		return c
	}
	_, err := k.run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, sound, k.model.Costs)
	assert.Len(t, k.work[0].rounds, mostRounds)
	assert.Positive(t, k.quiet.wasted)
}

func TestOneLongPauseIsNoReasonToRefuse(t *testing.T) {
	var q quiet
	require.NoError(t, q.repeat(t.Context(), func() (time.Duration, error) {
		if q.wasted == 0 {
			return time.Hour, assert.AnError
		}
		return time.Second, nil
	}))
	assert.Equal(t, time.Hour, q.wasted)
}

func TestCalibrationRefusesCostsThatNoMachineHas(t *testing.T) {
	for want, spoil := range map[string]func(*sim.Costs){
		`"move" came out as 533000 ns`: func(c *sim.Costs) { c.Move = 533_000 },
		`"load" came out as 0 ns`:      func(c *sim.Costs) { c.Load = 0 },
		`"take" came out as NaN ns`:    func(c *sim.Costs) { c.Take = math.NaN() },
	} {
		k, _ := onMachine(func(int, int) float64 { return 0 })
		costs := k.quiet.measureCosts()
		costs.Fetch = -1 // noise
		spoil(&costs)
		k.quiet.measureCosts = func() sim.Costs { return costs }
		_, err := k.run(t.Context())
		assert.ErrorIs(t, err, ErrDisturbed)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnInterruptedCalibrationDoesNotBlameTheMachine(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	k, _ := onMachine(func(int, int) float64 { cancel(); return when(true) })
	_, err := k.run(ctx)
	assert.Equal(t, context.Canceled, err)
}
