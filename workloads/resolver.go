package workloads

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"

	"github.com/stmbench7-go/stmbench7/internal/infile"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// A Resolver resolves many Configs, such as a sweep's. It reads each file only once, and calls a benchmark's
// [Planner] only once for the same settings. The zero Resolver is ready for use by one goroutine.
type Resolver struct {
	inputs map[string]input
	models map[string]model
	plans  map[planKey]planned
}

// Resolve returns c as it would run, with its defaults filled in and its names in
// their usual spelling, or says why it cannot run. It runs nothing, and resolving
// again changes nothing. The error wraps [stm.ErrNotApplicable] for a setting that
// is sound in itself but does not go with the engine or the benchmark.
func Resolve(c Config) (Config, error) { return new(Resolver).Resolve(c) }

// Resolve is like the function [Resolve], but uses r's caches.
func (r *Resolver) Resolve(c Config) (Config, error) {
	s, err := newSetup(c, Options{}, r)
	return s.config, err
}

// Mix returns the operations that a run of c performs, in the benchmark's order.
func (r *Resolver) Mix(c Config) ([]Operation, error) {
	s := setup{config: c}
	err := s.resolveBenchmark(r)
	return s.mix, err
}

// remembered returns what a cache has for the key, or else what load gives.
func remembered[K comparable, V any](cache *map[K]V, key K, load func() (V, error)) (V, error) {
	if value, known := (*cache)[key]; known {
		return value, nil
	}
	value, err := load()
	if *cache == nil {
		*cache = map[K]V{}
	}
	if err == nil {
		(*cache)[key] = value
	}
	return value, err
}

type input struct {
	content []byte
	digest  string
}

// input returns the content of c's input file, if it has one, and sets its digest.
func (r *Resolver) input(c *Config, d Definition) ([]byte, error) {
	switch {
	case c.Input == "" && c.InputDigest == "":
		return nil, nil
	case d.Input == "":
		return nil, refuse(c, "an input file")
	case c.Input == "":
		return nil, errors.New("an input's digest needs an input file")
	}
	in, err := remembered(&r.inputs, c.Input, func() (input, error) {
		content, err := infile.Read(c.Input, maxInputBytes)
		return input{content, fmt.Sprintf("%.8x", sha256.Sum256(content))}, err
	})
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", c.Input, err)
	}
	if c.InputDigest != "" && c.InputDigest != in.digest {
		return nil, fmt.Errorf("input %s has changed: its digest was %s, and is now %s", c.Input, c.InputDigest, in.digest)
	}
	c.InputDigest = in.digest
	return in.content, nil
}

type model struct {
	*sim.Model
	spelt, digest string
}

// model returns c's model, and sets its digest and its usual spelling.
func (r *Resolver) model(c *Config) (*sim.Model, error) {
	m, err := remembered(&r.models, c.Model, func() (m model, err error) {
		if m.Model, m.spelt, err = sim.Load(c.Model); err == nil {
			m.digest = m.Digest()
		}
		return m, err
	})
	if err != nil {
		return nil, err
	}
	if c.ModelDigest != "" && c.ModelDigest != m.digest {
		return nil, fmt.Errorf("model %s has changed: its digest was %s, and is now %s", c.Model, c.ModelDigest, m.digest)
	}
	c.Model, c.ModelDigest = m.spelt, m.digest
	return m.Model, nil
}

// ModelFile returns the file that holds c's model, or nothing for a named machine.
func ModelFile(c Config) string { return sim.FileOf(c.Model) }

// Machines returns the names that [Config.Model] may have in place of a file's.
func Machines() []string { return sim.MachineNames() }

// Slowed returns a value for [Config.Model]: the given model, with its computing slowed by the factor.
func Slowed(model string, factor float64) (string, error) { return sim.Slowed(model, factor) }

// A planKey has all that a benchmark's planner is told.
type planKey struct {
	benchmark     Benchmark
	params, input string
	readPercent   int
	seed          int64
}

// A planned is a checked plan, with the parameters as its planner left them.
type planned struct {
	Plan
	params map[string]string
}

// plan returns the benchmark's plan for c, and fills in c's parameters. A plan's Build may hold on to much data, so
// it is not cached. Only the first call for the same settings returns a plan that can build.
func (r *Resolver) plan(c *Config, d Definition) (Plan, error) {
	content, err := r.input(c, d)
	if err != nil {
		return Plan{}, err
	}
	s := Settings{ReadPercent: *cmp.Or(c.ReadPercent, new(int)), Seed: c.Seed, Input: content}
	var first Plan
	p, err := remembered(&r.plans, planKey{d.Name, param.Words(c.Params), c.InputDigest, s.ReadPercent, s.Seed}, func() (planned, error) {
		p, err := ask(c, d, s)
		first, p.Build, p.BuildProgram = p.Plan, nil, nil
		return p, err
	})
	c.Params, p.Build, p.BuildProgram = p.params, first.Build, first.BuildProgram
	return p.Plan, err
}

func ask(c *Config, d Definition, s Settings) (p planned, err error) {
	var flags flag.FlagSet
	planner := d.Parameters(&flags)
	if err := param.Apply(&flags, c.Params); err != nil {
		return p, fmt.Errorf("benchmark %s: %w", d.Name, err)
	}
	switch p.Plan, err = planner(s); {
	case err != nil && s.Input != nil:
		return p, fmt.Errorf("%s: %w", c.Input, err)
	case err != nil:
		return p, err
	}
	p.program = p.BuildProgram != nil
	if p.Operations, err = p.checked(); err == nil && (p.Tasks != 0 || p.program) && !d.Job {
		err = errors.New("its plan has tasks or a program, but it is not defined as a job")
	}
	if err != nil {
		return p, fmt.Errorf("benchmark %s: %w", d.Name, err)
	}
	p.params = param.Values(&flags, c.Params)
	return p, checkLength(p.params)
}

// checkLength refuses parameters so long that package record would refuse to read the run's record.
func checkLength(params map[string]string) error {
	length := 0
	for name, value := range params {
		length += len(name) + len(value)
	}
	if length > maxParamBytes {
		return fmt.Errorf("the parameters take %d bytes, past the limit of %d", length, maxParamBytes)
	}
	return nil
}
