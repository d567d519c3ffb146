package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Matrix is lists of settings to cross. A flag that is not given has its default.
type Matrix struct {
	Given setting.Given
	// Own names the flags that were given for this matrix alone.
	Own []string
	// Spec says how to measure the cells, which the lists make.
	Spec
}

// A Planner makes one plan of several matrices. An engine or benchmark that lacks a setting runs
// once without it, so that a list of managers keeps the lock baselines; a cell that cannot
// run at all is left out. A setting that no cell of any matrix has is an error.
type Planner struct {
	// Notes say where a cell lacks a setting, or was left out.
	Notes []string

	matrices []Matrix
	cells    int
	// applied has the given flags that some cell has, and lacks those that some cell does not.
	applied  map[string]bool
	lacks    []lack
	resolver workloads.Resolver
}

// A lack is a flag that does not apply to some engines or benchmarks of a matrix.
type lack struct {
	matrix int
	flag   string
	owners []string
}

func (l lack) String() string {
	return fmt.Sprintf("%s does not apply to %s", l.flag, strings.Join(l.owners, ", "))
}

func (p *Planner) note(text string) {
	if !slices.Contains(p.Notes, text) {
		p.Notes = append(p.Notes, text)
	}
}

// Add crosses a matrix's lists. It makes no cell past the limit for the whole plan, and reads no file.
func (p *Planner) Add(m Matrix) error {
	axes, err := m.Given.Axes()
	m.Cells = []record.Config{setting.Base()}
	for i := 0; i < len(axes) && err == nil; i++ {
		m.Cells, err = p.cross(m.Cells, axes[i])
	}
	if p.cells += len(m.Cells); p.cells > MaxCells {
		return errTooManyCells
	}
	p.matrices = append(p.matrices, m)
	return err
}

// cross replaces each cell that has the axis by one for each of its values.
func (p *Planner) cross(cells []record.Config, axis setting.Axis) (crossed []record.Config, _ error) {
	var lacking []string
	for _, c := range cells {
		if axis.Within != nil {
			if owner, has := axis.Within(&c); !has {
				crossed, lacking = append(crossed, c), append(lacking, owner)
				continue
			}
		}
		if p.cells+len(crossed)+len(axis.Steps) > MaxCells {
			return nil, errTooManyCells
		}
		for _, step := range axis.Steps {
			crossed = append(crossed, c)
			if err := step(&crossed[len(crossed)-1]); err != nil {
				return nil, fmt.Errorf("%s %w", axis.Flag, err)
			}
		}
	}
	if p.applied == nil {
		p.applied = map[string]bool{}
	}
	if p.applied[axis.Flag] = p.applied[axis.Flag] || len(lacking) < len(cells); lacking != nil {
		p.lacks = append(p.lacks, lack{len(p.matrices), axis.Flag, orZero(lacking)})
	}
	return crossed, nil
}

// Specs returns each matrix with the cells that can run. Every error but ctx's is a [SpecError].
func (p *Planner) Specs(ctx context.Context) (specs []Spec, _ error) {
	for _, l := range p.lacks {
		if !p.applied[l.flag] {
			return nil, SpecError{errors.New(l.String()), l.matrix}
		}
		p.note(l.String() + ": kept without it, and the other such cells skipped")
	}
	mixes := slices.ContainsFunc(p.matrices, Matrix.hasMix)
	for i, m := range p.matrices {
		cells, own := m.Cells, m.Own
		if m.hasMix() {
			own = nil // they are for the mix
		}
		m.Cells = nil
		for _, c := range cells {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if !isJob(c) {
				m.completeLength(&c)
			} else if mixes {
				p.freeJob(&c, own)
			}
			if why := p.impossible(c); why != "" {
				p.note("skipped " + why)
			} else {
				m.Cells = append(m.Cells, c)
			}
		}
		if m.Cells == nil {
			return nil, SpecError{errors.New("no cell is left: " + strings.Join(p.Notes, "; ")), i}
		}
		specs = append(specs, m.Spec)
	}
	return specs, nil
}

// Plan is [NewPlan] for the [Planner.Specs].
func (p *Planner) Plan(ctx context.Context) (*Plan, error) {
	specs, err := p.Specs(ctx)
	if err != nil {
		return nil, err
	}
	return newPlan(ctx, &p.resolver, specs)
}

func isJob(c record.Config) bool {
	d, err := workloads.Lookup(c.Benchmark)
	return err == nil && d.Job
}

func (m Matrix) hasMix() bool {
	return slices.ContainsFunc(m.Cells, func(c record.Config) bool { return !isJob(c) })
}

// DefaultDuration is that of a mix's measured trial. A simulated one has a length of its own.
const DefaultDuration = time.Second

func (m Matrix) completeLength(c *record.Config) {
	if c.Duration == 0 && c.Ops == 0 && c.SimulatedCores == 0 {
		c.Duration = DefaultDuration
	}
	// Under --converge the early iterations are the warm-up, and under --ops a timed
	// one would leave each engine a different structure to start from.
	if m.Given["warmup"] == nil && c.Ops == 0 && c.Converge == nil {
		c.Warmup = c.Duration / 5
	}
}

// freeJob takes off a job what is meant for the plan's mixes, which is any length
// but its own matrix's. A duration stays if it is their deadline too.
func (p *Planner) freeJob(c *record.Config, own []string) {
	if c.Ops == 0 && !slices.Contains(own, "duration") {
		c.Duration = 0
	}
	if !slices.ContainsFunc(own, func(flag string) bool { return flag == "ops" || flag == "warmup" || flag == "converge" }) {
		c.Ops, c.Warmup, c.Converge = 0, 0, nil
	}
	p.note(string(c.Benchmark) + " is a fixed job: it runs to its end, with no warm-up, however long the mixes run")
}

// impossible says what keeps a cell from running, if the plan is to go on without it. Any other fault is the plan's to report.
func (p *Planner) impossible(c record.Config) string {
	if mem, err := stm.Open(c.STM, stm.WithParams(c.STMParams)); err == nil && mem.Traits().SingleThreaded && c.Threads > 1 {
		return c.STM + " above one thread, since it does not synchronize"
	}
	if c.SeqReplay {
		if _, err := stm.Open(c.STM, stm.WithParams(c.STMParams), stm.WithStamps()); errors.Is(err, stm.ErrNotApplicable) {
			return c.STM + ", which has no serialization order for --seq-replay"
		}
	}
	mix, _ := p.resolver.Mix(c)
	background := 0
	for _, op := range mix {
		background += op.Threads
	}
	if c.Threads > 0 && c.Threads <= background {
		return "the thread counts that leave none beside those in the background"
	}
	return ""
}
