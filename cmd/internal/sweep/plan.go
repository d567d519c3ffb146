// Package sweep runs a list of configurations into a results file: each trial in a
// fresh process, with the repetitions interleaved, and so that a sweep that was
// killed at any moment goes on from where it was.
package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// DefaultCount is the fewest samples that give a median a 95% interval.
const DefaultCount = 6

// The limits that [NewPlan] enforces.
const (
	MaxCells        = 10_000
	MaxCount        = 1000
	MaxTrials       = 100_000
	MaxHeapMultiple = 100
)

// A Spec says what to measure, and how.
type Spec struct {
	// Cells need not be resolved, and may repeat. Repetition r of a cell runs with
	// its seed plus r-1, so cells that share a seed are given the same operations.
	Cells []record.Config
	// Count is the number of repetitions, or 0 for [DefaultCount].
	Count int
	// HeapMultiples, if any, replace each cell by one for each multiple of the
	// smallest heap in which it completes.
	HeapMultiples []float64
	// Preheat loads every core before the first trial. Cooldown is a rest before each.
	// A plan of several specs takes the longest.
	Preheat, Cooldown time.Duration
}

// A Plan is one or more specs, checked. Their cells are interleaved with each other.
// Two plans are the same if they have the same cells, counts, preheating and cooldown,
// however their lists were ordered or spelled.
type Plan struct {
	id                string
	cells             []Cell
	count             int // the most of any cell
	preheat, cooldown time.Duration
	// simulated says that no trial depends on the machine. Several then run at once, each in a lane.
	simulated bool
	lanes     int
}

// A Cell is one resolved configuration of a plan.
type Cell struct {
	Config record.Config `json:"config"`
	// HeapMultiple is 0 unless the plan sweeps heap sizes.
	HeapMultiple float64 `json:"heap_multiple,omitempty"`
	// configID is shared by the cells that differ only in HeapMultiple.
	configID string
	count    int
}

// A SpecError is the fault of the spec, or the matrix, at Index.
type SpecError struct {
	error
	Index int
}

func (e SpecError) Unwrap() error { return e.error }

// NewPlan checks the specs, and does no work. A cell that several have gets the highest count.
func NewPlan(specs ...Spec) (*Plan, error) {
	return newPlan(context.Background(), new(workloads.Resolver), specs)
}

func newPlan(ctx context.Context, resolver *workloads.Resolver, specs []Spec) (*Plan, error) {
	p, places := new(Plan), map[string]int{}
	for i, s := range specs {
		if err := p.add(ctx, resolver, s, places); err != nil {
			return nil, SpecError{err, i}
		}
	}
	switch trials := p.Trials(); {
	case trials == 0:
		return nil, errors.New("the plan has no cells")
	case trials > MaxTrials:
		return nil, fmt.Errorf("%d cells of %d repetitions are past the limit of %d trials", len(p.cells), p.count, MaxTrials)
	}
	p.simulated, p.lanes = !slices.ContainsFunc(p.cells, func(c Cell) bool { return c.Config.SimulatedCores == 0 }), 1
	if p.simulated {
		p.lanes = runtime.GOMAXPROCS(0)
	}
	var parts []string
	for _, c := range p.cells {
		parts = append(parts, fmt.Sprint(c.id(), "*", c.count))
	}
	slices.Sort(parts)
	p.id = digest(append(parts, fmt.Sprint(p.preheat, p.cooldown)))
	return p, nil
}

// add takes in a spec. Places has each cell's index, by its id.
func (p *Plan) add(ctx context.Context, resolver *workloads.Resolver, s Spec, places map[string]int) error {
	count := cmp.Or(s.Count, DefaultCount)
	if count < 1 || count > MaxCount {
		return fmt.Errorf("a count of %d is outside the limits of 1 to %d", count, MaxCount)
	}
	if min(s.Preheat, s.Cooldown) < 0 || max(s.Preheat, s.Cooldown) > time.Hour {
		return errors.New("the preheat and the cooldown are limited to an hour each")
	}
	for _, m := range s.HeapMultiples {
		if !(m >= 1 && m <= MaxHeapMultiple) {
			return fmt.Errorf("a heap multiple of %g is outside the limits of 1 to %d", m, MaxHeapMultiple)
		}
	}
	p.count, p.preheat, p.cooldown = max(p.count, count), max(p.preheat, s.Preheat), max(p.cooldown, s.Cooldown)
	multiples := orZero(s.HeapMultiples)
	for _, given := range s.Cells {
		config, err := resolver.Resolve(given)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return err
		case config.MemLimit != 0 && len(s.HeapMultiples) > 0:
			return errors.New("heap multiples set the memory limit, so they cannot go with a given one")
		case config.SimulatedCores != 0 && len(s.HeapMultiples) > 0:
			return errors.New("a simulation has no collector, so heap multiples cannot go with it")
		}
		configID := idOf(config)
		for _, multiple := range multiples {
			cell := Cell{config, multiple, configID, count}
			if i, known := places[cell.id()]; known {
				p.cells[i].count = max(p.cells[i].count, count)
			} else {
				places[cell.id()], p.cells = len(p.cells), append(p.cells, cell)
			}
		}
		if len(p.cells) > MaxCells {
			return errTooManyCells
		}
	}
	return nil
}

var errTooManyCells = fmt.Errorf("the plan is past the limit of %d cells", MaxCells)

// idOf is the same for configurations that measure the same. A run that is replayed by default measures what one that is not does.
func idOf(c record.Config) string {
	c.NoReplay = false
	return digest(c)
}

// digest names a value by its JSON form.
func digest[T record.Config | []string](v T) string {
	text, _ := json.Marshal(v) // neither type has anything that JSON lacks
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Cells returns the cells in the order given. The caller must not change them.
func (p *Plan) Cells() []Cell { return p.cells }

// Trials returns the number of trials in all repetitions.
func (p *Plan) Trials() (n int) {
	for _, c := range p.cells {
		n += c.count
	}
	return n
}

func (c Cell) id() string {
	if c.HeapMultiple == 0 {
		return c.configID
	}
	return fmt.Sprintf("%sx%g", c.configID, c.HeapMultiple)
}

// String names the cell in a few words, for progress and warnings.
func (c Cell) String() string {
	k := c.Config
	words := []string{variant.Of(&k).Changed().String(), fmt.Sprintf("t=%d", k.Threads), string(k.Workload), k.Params["size"]}
	if k.Benchmark != workloads.OO7 {
		words = append(words, string(k.Benchmark))
	}
	words = append(words, param.Words(setting.OtherParams(&k)), string(k.Pin))
	if k.Input != "" {
		words = append(words, filepath.Base(k.Input))
	}
	if c.HeapMultiple != 0 {
		words = append(words, fmt.Sprintf("heap=%gx", c.HeapMultiple))
	}
	if k.SimulatedCores != 0 {
		words = append(words, "simulated on", machine.Simulation{Model: k.Model}.ShortModel())
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// A Shard is every Of-th repetition of a plan, from repetition Index on.
// The zero Shard is the whole plan.
// A shard has whole repetitions so that each comparison between cells is made on one machine.
type Shard struct{ Index, Of int }

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(i)
	of, badOf := strconv.Atoi(n)
	if badIndex != nil || badOf != nil || index < 1 || index > of {
		return Shard{}, errors.New("want I/N with I from 1 to N, such as 2/6")
	}
	return Shard{index, of}, nil
}

// String returns "I/N", or nothing for the whole plan.
func (s Shard) String() string {
	if s == (Shard{}) {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Of)
}

// A trial is one repetition of one cell.
type trial struct {
	*Cell
	repetition int
}

// trials returns each repetition of a shard whole, before the next. Within one, the cells are
// shuffled, so that none always follows the same neighbour or meets a warmer
// machine. The order depends only on the plan and the repetition.
func (p *Plan) trials(s Shard) (trials []trial, _ error) {
	if s.Of > p.count {
		return nil, fmt.Errorf("%d repetitions cannot be split into %d shards: raise the count", p.count, s.Of)
	}
	sorted := slices.SortedFunc(slices.Values(p.cells), func(a, b Cell) int { return strings.Compare(a.id(), b.id()) })
	for r := max(s.Index, 1); r <= p.count; r += max(s.Of, 1) {
		random := rand.New(rand.NewPCG(uint64(sorted[0].Config.Seed), uint64(r)))
		for _, i := range random.Perm(len(sorted)) {
			if r <= sorted[i].count {
				trials = append(trials, trial{&sorted[i], r})
			}
		}
	}
	return trials, nil
}

// config returns the cell's configuration with the repetition's seed.
func (t trial) config() record.Config {
	c := t.Config
	c.Seed += int64(t.repetition - 1)
	return c
}

// orZero returns a list without its repeats, or just the zero value if it is empty.
func orZero[T comparable](list []T) []T {
	if len(list) == 0 {
		return make([]T, 1)
	}
	seen := make(map[T]bool)
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
