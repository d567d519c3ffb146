package sim

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/infile"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// A Named is a machine that needs no file.
type Named struct {
	Name, Summary string
	Topology
}

// Default is the only named machine whose predictions have been set against measurements.
const Default = "two-sockets"

// Machines have the built-in costs, and the layouts of three real machines. Each distance is the median over
// that machine's pairs of cores, in Nicolas Viennot's nviennot/core-to-core-latency at 96a943a.
var Machines = []Named{
	{"one-die", "an AWS Graviton2", Topology{Groups: 1, GroupCores: 64, ThreadsPerCore: 1, Near: 47, Far: 47}},
	{"chiplets", "an AMD EPYC 7773X", Topology{Groups: 8, GroupCores: 8, ThreadsPerCore: 2, Near: 26, Far: 117}},
	{Default, "two Intel Xeon Gold 6242", Topology{Groups: 2, GroupCores: 16, ThreadsPerCore: 2, Near: 48, Far: 141}},
}

// MachineNames returns the names of the [Machines].
func MachineNames() (names []string) {
	for _, m := range Machines {
		names = append(names, m.Name)
	}
	return names
}

func findNamed(name string) (Named, bool) {
	// Stored experiment files may name the default machine "default" or "uniform".
	if name = strings.ToLower(strings.TrimSpace(name)); name == "" || name == "default" || name == "uniform" {
		name = Default
	}
	i := slices.Index(MachineNames(), name)
	return Machines[max(i, 0)], i >= 0
}

//go:embed default.json
var builtInFile []byte

// BuiltIn returns the costs that the [Machines] share, with the topology that they were measured on. The caller must not change it.
var BuiltIn = sync.OnceValue(func() *Model {
	m, err := parse(builtInFile)
	if err != nil {
		panic("sim: the built-in model: " + err.Error())
	}
	return m
})

var firstParameter = regexp.MustCompile(`:\s*[A-Za-z_-]+\s*=`)

// cut finds where the parameters begin in NAME:KEY=VALUE. A file's name may have colons too.
func cut(text string) (name, parameters string) {
	name, _, _ = strings.Cut(text, ":")
	if _, named := findNamed(name); named {
		return name, text[len(name):]
	}
	if _, err := os.Stat(text); err != nil {
		if at := firstParameter.FindStringIndex(text); at != nil {
			return text[:at[0]], text[at[0]:]
		}
	}
	return text, ""
}

// FileOf returns the file that [Load] would read, or nothing for a named machine.
func FileOf(text string) string {
	name, _ := cut(text)
	if _, named := findNamed(name); named {
		return ""
	}
	return name
}

// Load returns the model for NAME or FILE, which :KEY=VALUE parameters may follow. It also returns that text in its usual spelling.
func Load(text string) (_ *Model, spelt string, err error) {
	name, parameters := cut(text)
	var m Model
	if named, ok := findNamed(name); ok {
		m, name = *BuiltIn(), named.Name
		m.Machine, m.Topology = named.Summary+" for the layout, and "+m.Machine+" for the costs", named.Topology
	} else {
		m, err = read(name)
	}
	var changed map[string]string
	if err == nil {
		changed, err = m.apply(parameters)
	}
	if err != nil {
		return nil, "", fmt.Errorf("model %s: %w", name, err)
	}
	return &m, param.Join(name, changed), nil
}

// Slowed returns the text for [Load] of the given model, with its computing taking factor times as long.
func Slowed(text string, factor float64) (string, error) {
	m, text, err := Load(text)
	if err != nil {
		return "", err
	}
	name, parameters := cut(text)
	_, given, _ := param.Split(parameters) // Load has checked them
	_, text, err = Load(param.Join(name, param.With(given, "slowdown", fmt.Sprintf("%.3g", m.Slowdown*factor))))
	return text, err
}

const maxFileBytes = 1 << 22

func read(path string) (Model, error) {
	text, err := infile.Read(path, maxFileBytes)
	if errors.Is(err, os.ErrNotExist) {
		return Model{}, fmt.Errorf("no such file (choose %s, or a file from stmbench7 calibrate)", strings.Join(MachineNames(), ", "))
	} else if err != nil {
		return Model{}, err
	}
	m, err := parse(text)
	return *m, err
}

// apply sets the parameters, and returns the parameters whose values have changed.
func (m *Model) apply(parameters string) (changed map[string]string, _ error) {
	_, given, err := param.Split(parameters)
	if err != nil {
		return nil, err
	}
	var flags flag.FlagSet
	t := &m.Topology
	flags.IntVar(&t.Groups, "groups", t.Groups, "")
	flags.IntVar(&t.GroupCores, "group-cores", t.GroupCores, "")
	flags.IntVar(&t.ThreadsPerCore, "threads-per-core", t.ThreadsPerCore, "")
	flags.Var((*distance)(&t.Near), "near", "")
	flags.Var((*distance)(&t.Far), "far", "")
	flags.Float64Var(&m.Slowdown, "slowdown", m.Slowdown, "")
	if err := param.Apply(&flags, given); err != nil {
		return nil, err
	}
	if _, set := given["far"]; !set {
		t.Far = max(t.Far, t.Near)
	}
	flags.VisitAll(func(f *flag.Flag) {
		if _, set := given[f.Name]; set && f.Value.String() != f.DefValue {
			changed = param.With(changed, f.Name, f.Value.String())
		}
	})
	if err := param.InRange("slowdown", m.Slowdown, LeastFactor, MostFactor); err != nil {
		return nil, err
	}
	return changed, t.check(strings.NewReplacer("_ns", "", "_", "-").Replace)
}

// A distance is nanoseconds, which need not be whole.
type distance float64

func (d *distance) String() string { return fmt.Sprintf("%gns", *d) }

func (d *distance) Set(text string) error {
	if number, ok := strings.CutSuffix(strings.ToLower(text), "ns"); ok {
		ns, err := param.ParseFloat(strings.TrimSpace(number))
		*d = distance(math.Round(ns*100) / 100)
		return err
	}
	length, err := time.ParseDuration(text)
	if *d = distance(length); err != nil {
		return errors.New("want a time with its unit, such as 44ns")
	}
	return nil
}
