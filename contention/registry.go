package contention

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/stmbench7-go/stmbench7/internal/param"
)

// A Definition names a contention manager and declares what engines may assume
// of it. The zero value of each flag assumes nothing.
type Definition struct {
	// Name is lower-case letters, digits, dots, hyphens and underscores. [Lookup]
	// adds the parameters that differ from their defaults.
	Name string
	// Summary is the manager's rule in one line.
	Summary string
	// New makes the manager of one transactional memory.
	New func() Manager
	// Parameters is set in place of New by a manager that has parameters. It declares them as flags
	// with lower-case names. Once the flags have their values, apply is called. It sets New and any
	// other field that depends on the values, or returns an error that refuses them. Parameters is
	// called for each Lookup.
	Parameters func(flags *flag.FlagSet) (apply func(*Definition) error)

	// IgnoresReads lets engines skip Open for reads, which speeds up every read.
	IgnoresReads bool
	// NonBlocking says that an attacker aborts a stalled victim after a bounded wait. An engine is
	// obstruction-free only under such a manager.
	NonBlocking bool
	// OldestWins says that the transaction that started first wins every conflict.
	OldestWins bool
}

var registry = xsync.NewMapOf[string, Definition]()

func init() {
	for _, d := range []Definition{
		{Name: "polka", Parameters: polkaParameters, NonBlocking: true,
			Summary: "priority is objects opened; the lower backs off exponentially, gaining one each wait"},
		{Name: "karma", Parameters: karmaParameters, NonBlocking: true,
			Summary: "polka's priorities with a fixed wait"},
		{Name: "greedy", Parameters: greedyParameters(false),
			Summary: "the older aborts the younger, the younger waits; age survives restarts"},
		{Name: "serializer", Parameters: greedyParameters(true),
			Summary: "greedy with a new timestamp at each restart"},
		{Name: "aggressive", New: always(AbortVictim), IgnoresReads: true, NonBlocking: true,
			Summary: "always abort the victim"},
		{Name: "suicide", Parameters: suicideParameters, IgnoresReads: true,
			Summary: "abort yourself and restart at once"},
		{Name: "backoff", Parameters: backoffParameters, IgnoresReads: true,
			Summary: "abort yourself and restart after exponential backoff"},
		{Name: "linear", Parameters: linearParameters, IgnoresReads: true,
			Summary: "abort yourself; restart at once the first time, and then after linear backoff"},
		{Name: "two-phase", Parameters: twoPhaseParameters, IgnoresReads: true,
			Summary: "abort yourself with linear backoff; from the tenth write, the older aborts the younger"},
	} {
		Register(d)
	}
}

// Register makes a manager available by name, usually from an init function.
// It panics if the definition is incomplete or the name is taken.
func Register(d Definition) {
	if d.New != nil {
		d.Parameters = nil // a definition from Lookup still has them, and they would overwrite the caller's New
	}
	d, err := d.with(nil)
	if err != nil {
		panic(fmt.Sprintf("contention: %v", err))
	}
	if !param.ValidName.MatchString(d.Name) || d.New == nil {
		panic(fmt.Sprintf("contention: manager %q needs New and a name that matches %s", d.Name, param.ValidName))
	}
	if _, taken := registry.LoadOrStore(d.Name, d); taken {
		panic(fmt.Sprintf("contention: manager %q is registered twice", d.Name))
	}
}

// Managers returns the registered managers, sorted by name.
func Managers() []Definition {
	var all []Definition
	for _, d := range registry.Range {
		all = append(all, d)
	}
	slices.SortFunc(all, func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Lookup finds a manager by name, in any letter case. Parameters follow the name, as
// in "polka:min-wait=1us:max-wait=1ms". Its error lists the choices.
func Lookup(text string) (Definition, error) {
	name, given, err := param.Split(text)
	if err != nil {
		return Definition{}, fmt.Errorf("manager %s: %w", name, err)
	}
	if d, ok := registry.Load(strings.ToLower(name)); ok {
		return d.with(given)
	}
	var names []string
	for _, d := range Managers() {
		names = append(names, d.Name)
	}
	return Definition{}, fmt.Errorf("unknown contention manager %q (choose from %s)", name, strings.Join(names, ", "))
}
