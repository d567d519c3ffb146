package stm

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/stmbench7-go/stmbench7/internal/param"
)

// A Definition names an engine and says which options apply to it.
type Definition struct {
	// Name is lower-case letters, digits, dots, hyphens and underscores.
	Name string
	// Summary describes the algorithm in one line.
	Summary string
	// Hidden leaves the engine out of "all engines", as the seeded faults are.
	// It can still be opened by name.
	Hidden bool
	// DefaultManager names the contention manager to use unless an option selects another. Leave it
	// empty if the engine's conflicts have no owner, and then no manager applies.
	DefaultManager string
	// Validations lists the engine's validation modes, if it has any, default first.
	Validations []string
	// Waits says that a wait policy applies. A DefaultManager implies it.
	Waits bool
	// KnownFaults names the test kit's checks and scenarios that the engine is known to
	// fail. They still run, and their failures are shown as expected.
	KnownFaults []string
	// New makes the engine of one Memory.
	New func(Settings) Engine
	// Parameters is set in place of New by an engine that has parameters of its own. It declares them
	// as flags with lower-case names. Once the flags have their values, apply is called, and either
	// sets New or returns an error that refuses the values. Parameters and apply are called several
	// times for one Memory, so they must have no other effect.
	Parameters func(flags *flag.FlagSet) (apply func(*Definition) error)

	derivedNew bool // New was made from Parameters
}

var registry = xsync.NewMapOf[string, Definition]()

// Register makes an engine available by name, usually from an init function.
// It panics if the definition is incomplete or the name is taken.
func Register(d Definition) {
	if !param.ValidName.MatchString(d.Name) || d.Name == "all" {
		panic(fmt.Sprintf(`stm: engine %q needs a name, other than "all", that matches %s`, d.Name, param.ValidName))
	}
	d, err := d.withNew()
	if err != nil {
		panic("stm: " + err.Error())
	}
	d.Waits = d.Waits || d.DefaultManager != ""
	if _, taken := registry.LoadOrStore(d.Name, d); taken {
		panic(fmt.Sprintf("stm: engine %q is registered twice", d.Name))
	}
}

// Engines returns the registered engines, hidden ones too, sorted by name.
func Engines() []Definition {
	var engines []Definition
	registry.Range(func(_ string, d Definition) bool {
		engines = append(engines, d)
		return true
	})
	slices.SortFunc(engines, func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
	return engines
}

// Lookup finds an engine by name, in any letter case. Its error lists the choices.
func Lookup(name string) (Definition, error) {
	d, ok := registry.Load(strings.ToLower(name))
	if ok {
		return d, nil
	}
	var choices []string
	for _, d := range Engines() {
		if !d.Hidden {
			choices = append(choices, d.Name)
		}
	}
	if choices == nil {
		return d, fmt.Errorf("unknown engine %q (none is registered: import the package stm/all)", name)
	}
	return d, fmt.Errorf("unknown engine %q (choose from %s)", name, strings.Join(choices, ", "))
}
