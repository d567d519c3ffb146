package paper

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/cmd/internal/filelock"
	"github.com/stmbench7-go/stmbench7/cmd/internal/kit"
	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/stmtest"
	"github.com/stmbench7-go/stmbench7/stmtest/faulty"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Run is a study that has been checked, and is ready to be measured into a folder.
type Run struct {
	*Study
	// Sweep runs a plan into a file, or resumes it, and Note tells the user of a step.
	Sweep func(ctx context.Context, plan *sweep.Plan, path string, o sweep.Options) ([]record.Record, error)
	Note  func(string)
	// Crash runs one scenario. It starts as [kit.Run].
	Crash func(context.Context, kit.Job) (kit.Result, error)
	// ResumeAnyway keeps measurements from an unlike machine or build.
	ResumeAnyway bool

	dir           string
	timed, faults *sweep.Plan // nil if not needed
	setting       string
}

// Prepare checks the study's plans, and does no work.
func (s *Study) Prepare(dir string) (r *Run, err error) {
	for _, f := range findings() {
		if slices.Contains(s.Only, f.number) && !s.includes(f) {
			return nil, fmt.Errorf("finding %d (%s) does not depend on the cores, so there is nothing to simulate: leave out --simulate", f.number, f.name)
		}
	}
	if s.Model != "" && !s.simulated() {
		return nil, errors.New("--model needs --simulate")
	}
	r = &Run{Study: s, Crash: kit.Run, dir: dir}
	if cells := s.cells(); len(cells) > 0 {
		if r.timed, err = sweep.NewPlan(sweep.Spec{Cells: cells, Count: s.Count}); err != nil {
			return nil, err
		}
	}
	if s.includes(crashFinding) {
		if r.faults, err = sweep.NewPlan(sweep.Spec{Cells: s.faultCells(), Count: 1}); err != nil {
			return nil, err
		}
	}
	// A fixed plan's file name changes only with the machine and the build.
	fixed, err := sweep.NewPlan(sweep.Spec{Cells: make([]record.Config, 1)})
	if err != nil {
		return nil, err
	}
	r.setting = digest(fixed.FileName(sweep.Shard{}))
	return r, nil
}

func digest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

// Estimate counts the timed trials, and guesses how long everything takes from nothing.
func (r *Run) Estimate() (trials int, total time.Duration) {
	for _, plan := range []*sweep.Plan{r.timed, r.faults} {
		if plan != nil {
			trials, total = trials+plan.Trials(), total+plan.Size().Time
		}
	}
	if r.faults != nil {
		total += time.Duration(r.scale() * float64(time.Minute))
	}
	if r.includes(sizeFinding) {
		total += 5 * time.Second
	}
	return trials, total
}

// Lock creates the folder, and keeps other runs out of it until unlock is called.
func (r *Run) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return nil, err
	}
	lock, err := filelock.System(nil).Open(filepath.Join(r.dir, lockFile))
	if errors.Is(err, filelock.ErrHeld) {
		return nil, fmt.Errorf("another stmbench7 paper is writing to %s", r.dir)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // the process's end unlocks it too
}

// Measure does whatever the folder does not hold yet, and returns it all.
func (r *Run) Measure(ctx context.Context) (m Measurements, err error) {
	// The sweeps come first, since they refuse another build's folder before any work.
	if m.Trials, m.TrialsFile, err = r.sweep(ctx, r.timedName(), r.timed, 0); err != nil {
		return m, err
	}
	var memoryCap int64
	if child.CanCap {
		memoryCap = kit.DefaultMemCap
	}
	if m.FaultTrials, m.FaultsFile, err = r.sweep(ctx, faultsName, r.faults, memoryCap); err != nil {
		return m, err
	}
	if r.faults != nil {
		if m.Scenarios, err = r.scenarios(ctx); err != nil {
			return m, err
		}
	}
	if r.includes(sizeFinding) {
		m.Profile, err = r.profile(ctx)
	}
	return m, err
}

func (r *Run) sweep(ctx context.Context, name string, plan *sweep.Plan, maxRSS int64) (_ []record.Record, file string, _ error) {
	if plan == nil {
		return nil, "", nil
	}
	file = trialsFile(name, plan)
	path := filepath.Join(r.dir, file)
	r.Note(fmt.Sprintf("%d trials, into %s", plan.Trials(), path))
	records, err := r.Sweep(ctx, plan, path, sweep.Options{MaxRSS: maxRSS, ResumeAnyway: r.ResumeAnyway})
	return records, file, err
}

// scale is that of the crash scenarios.
func (s *Study) scale() float64 {
	if s.Quick {
		return 0.1
	}
	return 1
}

// scenarios tries them in order on each size fault, until one catches it.
func (r *Run) scenarios(ctx context.Context) ([]Scenario, error) {
	saved, err := restore[Scenario](r, r.scenariosFile())
	if err != nil {
		return nil, err
	}
	try := func(engine, name string) (Scenario, error) {
		if i := slices.IndexFunc(saved.Items, func(s Scenario) bool { return s.STM == engine && s.Name == name }); i >= 0 {
			return saved.Items[i], nil
		}
		result, err := r.Crash(ctx, kit.Job{STM: engine, Name: name, Scale: r.scale(), Seed: 1})
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return Scenario{}, err
		}
		return result.Result, saved.add(result.Result)
	}
	r.Note("crash scenarios, into " + saved.path)
	for _, engine := range faulty.SizeFaults() {
		for _, scenario := range stmtest.Scenarios() {
			result, err := try(engine, scenario.Name)
			if err != nil {
				return nil, err
			}
			if !result.Unexpected() {
				continue
			}
			if result, err = try(control, scenario.Name); err != nil {
				return nil, err
			}
			if result.Verdict == stmtest.Pass {
				break
			}
		}
	}
	return saved.Items, nil
}

func (r *Run) profile(ctx context.Context) ([]workloads.OperationProfile, error) {
	saved, err := restore[workloads.OperationProfile](r, r.profileFile())
	if err != nil {
		return nil, err
	}
	r.Note("the profile, into " + saved.path)
	for _, d := range workloads.Definitions() {
		b := d.Name
		if slices.ContainsFunc(saved.Items, func(p workloads.OperationProfile) bool { return p.Benchmark == b }) {
			continue
		}
		config := record.Config{Benchmark: b, Seed: 1}
		if b == workloads.OO7 {
			config.Params = map[string]string{"size": string(r.Size)}
		}
		if _, err := workloads.Resolve(config); err != nil {
			r.Note(fmt.Sprintf("%s is left out, since it does not run with its defaults: %v", b, err))
			continue
		}
		profile, err := workloads.Profile(ctx, config)
		if err != nil {
			return nil, err
		}
		if err := saved.add(profile...); err != nil {
			return nil, err
		}
	}
	return saved.Items, nil
}

// A checkpoint is a list that is on disk, whole, after each addition.
type checkpoint[T any] struct {
	path string
	// Setting identifies the machine and the build.
	Setting string `json:"setting"`
	Items   []T    `json:"items"`
}

// A FolderError says that a file in the folder cannot be resumed. It is as it was.
type FolderError struct{ error }

func restore[T any](r *Run, name string) (*checkpoint[T], error) {
	c := &checkpoint[T]{path: filepath.Join(r.dir, name)}
	text, err := os.ReadFile(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		c.Setting = r.setting
		return c, nil
	}
	if err == nil {
		err = json.Unmarshal(text, c)
	}
	switch {
	case err != nil:
		return nil, FolderError{fmt.Errorf("cannot resume from %s: %w", c.path, err)}
	case c.Setting != r.setting && !r.ResumeAnyway:
		return nil, FolderError{fmt.Errorf("%s is from another machine or build: use another folder, or --resume-anyway", c.path)}
	}
	return c, nil
}

func (c *checkpoint[T]) add(items ...T) error {
	c.Items = append(c.Items, items...)
	text, err := json.MarshalIndent(c, "", " ")
	if err != nil {
		return err
	}
	return outfile.Write(c.path, text)
}
