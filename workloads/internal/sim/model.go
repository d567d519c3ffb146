package sim

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stmbench7-go/stmbench7/internal/infile"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// The models that need no file.
const (
	Default = "default"
	// Uniform is Default with no factors: every engine pays the same for the same step.
	Uniform = "uniform"
)

// Format is the version of a model file.
const Format = 1

// A Model is all that a simulation knows of a machine.
type Model struct {
	Format int `json:"stmbench7_model"`
	// Machine says where it was measured.
	Machine string `json:"machine"`
	Costs   Costs  `json:"costs_ns"`
	// Work is each operation's own work for each access, by structure.
	Work map[string]Table `json:"work_ns"`
	// Factors are by engine and then benchmark.
	Factors map[string]map[string]Table `json:"factors,omitempty"`
}

// A Table has a number for each operation, by name.
type Table map[string]float64

// HasFactors reports whether the engine was calibrated.
func (m *Model) HasFactors(engine string) bool { return len(pooled(m.Factors[engine])) > 0 }

// HasWork reports whether the benchmark was calibrated, on any of its structures.
func (m *Model) HasWork(benchmark string) bool {
	for structure := range m.Work {
		if name, _, _ := strings.Cut(structure, "/"); name == benchmark {
			return true
		}
	}
	return false
}

// Price returns what an operation costs. One that was not calibrated on this structure
// has the median of its work on the others, and an unknown one that of all operations.
// An engine's factors fall back in the same way.
func (m *Model) Price(engine, benchmark, structure, operation string) Price {
	p := Price{lookUp(m.Work, structure, operation), 1}
	if m.HasFactors(engine) {
		p.Factor = lookUp(m.Factors[engine], benchmark, operation)
	}
	return p
}

func lookUp(tables map[string]Table, name, operation string) float64 {
	if value, ok := tables[name][operation]; ok {
		return value
	}
	var values []float64
	for _, table := range tables {
		if value, ok := table[operation]; ok {
			values = append(values, value)
		}
	}
	if values == nil {
		values = pooled(tables)
	}
	return Median(values)
}

func pooled(tables map[string]Table) (values []float64) {
	for _, table := range tables {
		values = slices.AppendSeq(values, maps.Values(table))
	}
	return values
}

// Median returns a middle one of the values, or 0 if there are none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// Rounded returns v within the limits, to the three digits that a measurement is worth.
func Rounded(v, low, high float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(min(max(v, low), high), 'g', 3, 64), 64)
	return rounded
}

// Digest is equal for models that give the same results.
func (m *Model) Digest() string {
	numbers := *m
	numbers.Machine = ""
	return fmt.Sprintf("%.6x", sha256.Sum256(numbers.File()))
}

// File returns the model as the content of a file.
func (m *Model) File() []byte {
	text, _ := json.MarshalIndent(m, "", " ") // its numbers are all finite
	return append(text, '\n')
}

//go:embed default.json
var defaultFile []byte

var builtIn = sync.OnceValues(func() (*Model, error) { return parse(defaultFile) })

// IsBuiltIn reports whether the model with the given [Name] needs no file.
func IsBuiltIn(name string) bool { return name == Default || name == Uniform }

// Name returns a built-in model's name in its usual spelling, and a file's as it is.
func Name(given string) string {
	if lower := strings.ToLower(given); IsBuiltIn(lower) {
		return lower
	}
	return given
}

const maxFileBytes = 1 << 22

// Load returns the model with the given [Name]. The caller must not change it.
func Load(name string) (*Model, error) {
	switch name {
	case Default:
		return builtIn()
	case Uniform:
		m, err := builtIn()
		if err != nil {
			return nil, err
		}
		return &Model{m.Format, m.Machine, m.Costs, m.Work, nil}, nil
	}
	m, err := read(name)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", name, err)
	}
	return m, nil
}

func read(path string) (*Model, error) {
	text, err := infile.Read(path, maxFileBytes)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("no such file (choose %s, %s, or a file from stmbench7 calibrate)", Default, Uniform)
	} else if err != nil {
		return nil, err
	}
	return parse(text)
}

func parse(text []byte) (*Model, error) {
	m := new(Model)
	text = infile.Decode(text)
	err := json.Unmarshal(text, m)
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	mistyped, hasWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case malformed:
		return nil, fmt.Errorf("line %d: not one JSON object: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	case m.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this stmbench7 reads format %d: use a newer one", m.Format, Format)
	case hasWrongType && mistyped.Field != "":
		return nil, fmt.Errorf("field %s cannot be %s", mistyped.Field, mistyped.Value)
	case err != nil || m.Format < 1:
		return nil, errors.New("not a file from stmbench7 calibrate")
	}
	return m, m.check()
}

// The limits of a model's numbers. They keep sums from overflowing, and time from standing still.
const (
	LeastCost, MostCost     = 0.01, 1e9
	LeastFactor, MostFactor = 0.01, 1e4
	leastSlice              = 1e4
)

func (m *Model) check() error {
	tablesWithin := func(what string, tables map[string]Table, low, high float64) error {
		for _, name := range slices.Sorted(maps.Keys(tables)) {
			for _, op := range slices.Sorted(maps.Keys(tables[name])) {
				if err := param.InRange(what+"."+name+"."+op, tables[name][op], low, high); err != nil {
					return err
				}
			}
		}
		return nil
	}
	for field, value := range reflect.ValueOf(m.Costs).Fields() {
		name, low, high := field.Tag.Get("json"), LeastCost, MostCost
		if name == "slice" {
			low = leastSlice
		} else if strings.HasSuffix(name, "_kb") {
			high /= 1e5
		}
		if err := param.InRange("costs_ns."+name, value.Float(), low, high); err != nil {
			return err
		}
	}
	if len(pooled(m.Work)) == 0 {
		return errors.New("work_ns has no operations")
	}
	for _, engine := range slices.Sorted(maps.Keys(m.Factors)) {
		if err := tablesWithin("factors."+engine, m.Factors[engine], LeastFactor, MostFactor); err != nil {
			return err
		}
	}
	return tablesWithin("work_ns", m.Work, LeastCost, MostCost)
}
