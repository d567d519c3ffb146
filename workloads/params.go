package workloads

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/infile"
	"github.com/stmbench7-go/stmbench7/internal/params"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/sim"
)

// A paramField is a field of a Config that holds a parameter, in place of Params, for any benchmark
// that declares one of its name. An empty text stands for the field's zero value.
type paramField struct {
	name, noun string
	get        func() string
	set        func(string)
}

func (c *Config) paramFields() []paramField {
	off := func(name, noun string, field *bool) paramField {
		return paramField{name, noun, func() string { return unlessZero(*field, "off") }, func(v string) { *field = v == "off" }}
	}
	return []paramField{
		{"size", "a size", func() string { return string(c.Size) }, func(v string) { c.Size = oo7.Size(v) }},
		{"structure", "a choice of structure rules", func() string { return string(c.Structure) }, func(v string) { c.Structure = oo7.Rules(v) }},
		{"keys", "a range of keys", func() string { return unlessZero(c.Keys, strconv.Itoa(c.Keys)) }, func(v string) { c.Keys, _ = strconv.Atoi(v) }},
		off("traversals", "leaving out long traversals", &c.NoTraversals),
		off("sms", "leaving out structure modifications", &c.NoSMs),
	}
}

func unlessZero[T comparable](value T, text string) string {
	if value == *new(T) {
		return ""
	}
	return text
}

// refuse is the error for a setting that the benchmark lacks.
func (c *Config) refuse(what string) error {
	return fmt.Errorf("%s %w to benchmark %s", what, stm.ErrNotApplicable, c.Benchmark)
}

// plan asks the benchmark what c has it do, and fills in the parameters as it leaves them.
func (c *Config) plan(d Definition) (Plan, error) {
	var flags flag.FlagSet
	planner := d.Parameters(&flags)
	given, err := c.givenParams(&flags)
	if err != nil {
		return Plan{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := params.Set(&flags, name, given[name]); err != nil {
			return Plan{}, fmt.Errorf("benchmark %s: %w", c.Benchmark, err)
		}
	}
	s := Settings{Seed: c.Seed}
	if c.ReadPercent != nil {
		s.ReadPercent = *c.ReadPercent
	}
	if s.Input, err = c.readInput(d); err != nil {
		return Plan{}, err
	}
	p, err := planner(s)
	if err != nil && s.Input != nil {
		err = fmt.Errorf("%s: %w", c.Input, err)
	}
	if err != nil {
		return Plan{}, err
	}
	return p, c.keepParams(&flags, given)
}

// givenParams gathers them from Params and from their own fields.
func (c *Config) givenParams(declared *flag.FlagSet) (map[string]string, error) {
	given := map[string]string{}
	add := func(name, value string) error {
		if other, twice := given[name]; twice && !strings.EqualFold(value, other) {
			return fmt.Errorf("parameter %s is given as both %s and %s", name, other, value)
		}
		given[name] = value
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		if err := add(strings.ToLower(name), c.Params[name]); err != nil {
			return nil, err
		}
	}
	for _, field := range c.paramFields() {
		value := field.get()
		if value == "" {
			continue
		}
		if declared.Lookup(field.name) == nil {
			return nil, c.refuse(field.noun)
		}
		if err := add(field.name, value); err != nil {
			return nil, err
		}
	}
	return given, nil
}

// keepParams writes every parameter into c, the defaults too, so that a later default cannot change what a record means.
func (c *Config) keepParams(flags *flag.FlagSet, given map[string]string) error {
	kept, length := map[string]string{}, 0
	flags.VisitAll(func(f *flag.Flag) {
		// A flag.Func cannot show its value.
		if value := cmp.Or(f.Value.String(), given[f.Name]); value != "" || f.DefValue != "" {
			kept[f.Name], length = value, length+len(f.Name)+len(value)
		}
	})
	for _, field := range c.paramFields() {
		value, has := kept[field.name]
		field.set(value)
		if has && cmp.Or(field.get(), flags.Lookup(field.name).DefValue) == value {
			delete(kept, field.name)
		} else {
			field.set("") // it cannot hold that value
		}
	}
	if c.Params = nil; len(kept) > 0 {
		c.Params = kept
	}
	if length > maxParamBytes {
		return fmt.Errorf("the parameters take %d bytes, past the limit of %d", length, maxParamBytes)
	}
	return nil
}

// ModelFile returns the file that holds c's model, or nothing if the model is built in.
func (c Config) ModelFile() string {
	if sim.IsBuiltIn(sim.Name(c.Model)) {
		return ""
	}
	return c.Model
}

func (c *Config) readInput(d Definition) ([]byte, error) {
	switch {
	case c.Input == "" && c.InputDigest == "":
		return nil, nil
	case d.Input == "":
		return nil, c.refuse("an input file")
	case c.Input == "":
		return nil, errors.New("an input's digest needs an input file")
	}
	content, err := infile.Read(c.Input, maxInputBytes)
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", c.Input, err)
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256(content))
	if c.InputDigest != "" && c.InputDigest != digest {
		return nil, fmt.Errorf("input %s has changed: its digest was %s, and is now %s", c.Input, c.InputDigest, digest)
	}
	c.InputDigest = digest
	return content, nil
}
