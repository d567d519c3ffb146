package sim

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/bom"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// Format is the version of a model file.
const Format = 2

// A Model is all that a simulation knows of a machine.
//
// A model file is a Model as JSON, of up to 4 MiB, and may be edited. Its times are in nanoseconds. A record holds
// the model's [Model.Digest], so that the results of different models are never pooled.
//
// To give a new benchmark its built-in Work, calibrate into another file and copy the benchmark's work_ns into
// default.json. A machine's speed drifts, so scale the new numbers by the median ratio of the operations that both
// files have. Scale the variants of map by the ratio of map alone, which keeps its structures in their measured
// order.
type Model struct {
	Format int `json:"stmbench7_model"`
	// Machine says where it was measured.
	Machine  string   `json:"machine"`
	Topology Topology `json:"topology"`
	// Slowdown multiplies the time of all computing, and leaves the distances and the system's times as they are.
	Slowdown float64 `json:"slowdown"`
	Costs    Costs   `json:"costs_ns"`
	// Kinds has the private work for each kind of engine. Engines has the private work of each engine that was
	// measured, by name and parameters. The built-in model has no Engines, so that an outside copy of a built-in engine
	// gets the same figures as the original.
	Kinds   map[Kind]Private   `json:"kinds_ns,omitempty"`
	Engines map[string]Private `json:"engines_ns,omitempty"`
	// Work is each operation's own work for each access, by structure.
	Work map[string]Table `json:"work_ns"`
	// Factors multiply an engine's computing, by engine and then benchmark. They come from files of format 1:
	// calibration no longer makes any.
	Factors map[string]map[string]Table `json:"factors,omitempty"`
}

// A Table has a number for each operation, by name.
type Table map[string]float64

// Private is the cost, in nanoseconds, of an engine's work that takes no step: its calls, its logs and its searches of them.
type Private struct {
	Attempt float64 `json:"attempt"`
	Read    float64 `json:"read"`
	Write   float64 `json:"write"`
}

// A Kind is a class of engines. An engine that was not measured is taken to have the private work of its kind.
type Kind string

// The kinds. A Lock has no private work, and nearly all of an Adapter's work is private.
const (
	Lock    Kind = "lock"
	STM     Kind = "stm"
	Adapter Kind = "adapter"
)

// An Engine identifies an engine to a model.
type Engine struct {
	// Variant is the Name, followed by each of the engine's own parameters that is not at its default.
	Name, Variant string
	Kind          Kind
}

// Measured reports whether the model has numbers for this very engine.
func (m *Model) Measured(e Engine) bool {
	_, measured := m.Engines[e.Variant]
	return measured || len(pooled(m.Factors[e.Name])) > 0
}

// EqualTerms reports whether the model knows no engine by its name.
func (m *Model) EqualTerms() bool { return len(m.Engines)+len(m.Factors) == 0 }

// HasWork reports whether the benchmark was calibrated, on any of its structures.
func (m *Model) HasWork(benchmark string) bool {
	for structure := range m.Work {
		if name, _, _ := strings.Cut(structure, "/"); name == benchmark {
			return true
		}
	}
	return false
}

// Price returns what an operation costs. An engine that was not measured with these parameters
// has the private work of its defaults, or else that of its kind.
func (m *Model) Price(e Engine, benchmark, structure, operation string) Price {
	p := Price{WorkNS: lookUp(m.Work, structure, operation), Private: m.Kinds[e.Kind]}
	for _, name := range []string{e.Name, e.Variant} {
		if private, measured := m.Engines[name]; measured {
			p.Private = private
		}
	}
	p.Factor = cmp.Or(lookUp(m.Factors[e.Name], benchmark, operation), 1)
	return p
}

// lookUp returns an operation's number in the named table. If that table lacks the operation, lookUp falls back on
// the first of these that exists: the operation's median in the other tables, the median of the named table, and
// the median of all tables.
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
	return cmp.Or(Median(values), Median(slices.Collect(maps.Values(tables[name]))), Median(pooled(tables)))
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

// parse returns a model even with an error.
func parse(text []byte) (*Model, error) {
	m := &Model{Slowdown: 1}
	text = bom.Decode(text)
	err := json.Unmarshal(text, m)
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	mistyped, hasWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case malformed:
		return m, fmt.Errorf("line %d: not one JSON object: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	case m.Format > Format:
		return m, fmt.Errorf("it has format %d, and this stmbench7 reads up to format %d: use a newer one", m.Format, Format)
	case hasWrongType && mistyped.Field != "":
		return m, fmt.Errorf("field %s cannot be %s", mistyped.Field, mistyped.Value)
	case err != nil || m.Format < 1:
		return m, errors.New("not a file from stmbench7 calibrate")
	case m.Format == 1:
		m.upgrade()
	}
	return m, m.check()
}

// upgrade completes a model of format 1. In that format all cores are equally near, and the factors were fitted
// with a single price for loads and a single price for stores.
func (m *Model) upgrade() {
	c := &m.Costs
	m.Format, m.Topology = Format, Topology{Groups: 1, GroupCores: MaxCores, ThreadsPerCore: 1, Near: c.Move, Far: c.Move}
	c.Reload, c.Release, c.Word = c.Load, c.Store, c.Load
}

// The limits of a model's numbers. They keep sums from overflowing, and time from standing still.
const (
	LeastCost, MostCost     = 0.01, 1e9
	LeastFactor, MostFactor = 0.01, 1e4
	LeastSlice              = 1e4
)

func (m *Model) check() error {
	var faults []error
	within := func(what string, value, low, high float64) {
		faults = append(faults, param.InRange(what, value, low, high))
	}
	tablesWithin := func(what string, tables map[string]Table, low, high float64) {
		for _, name := range slices.Sorted(maps.Keys(tables)) {
			for _, op := range slices.Sorted(maps.Keys(tables[name])) {
				within(what+"."+name+"."+op, tables[name][op], low, high)
			}
		}
	}
	for field, value := range reflect.ValueOf(m.Costs).Fields() {
		name, low, high := field.Tag.Get("json"), LeastCost, MostCost
		if name == "slice" {
			low = LeastSlice
		} else if strings.HasSuffix(name, "_kb") {
			high /= 1e5
		}
		within("costs_ns."+name, value.Float(), low, high)
	}
	within("slowdown", m.Slowdown, LeastFactor, MostFactor)
	tablesWithin("kinds_ns", asTables(m.Kinds), 0, MostCost)
	tablesWithin("engines_ns", asTables(m.Engines), 0, MostCost)
	for _, engine := range slices.Sorted(maps.Keys(m.Factors)) {
		tablesWithin("factors."+engine, m.Factors[engine], LeastFactor, MostFactor)
	}
	if tablesWithin("work_ns", m.Work, LeastCost, MostCost); len(pooled(m.Work)) == 0 {
		faults = append(faults, errors.New("work_ns has no operations"))
	}
	return cmp.Or(cmp.Or(faults...), m.Topology.check(func(field string) string { return "topology." + field }))
}

func asTables[K ~string](private map[K]Private) map[string]Table {
	tables := map[string]Table{}
	for name, p := range private {
		tables[string(name)] = Table{"attempt": p.Attempt, "read": p.Read, "write": p.Write}
	}
	return tables
}
