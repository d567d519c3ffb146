package contention

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/puzpuzpuz/xsync/v3"
)

// A Definition names a contention manager and declares what engines may assume
// of it. The zero value of each flag assumes nothing.
type Definition struct {
	// Name is lower-case letters, digits, dots, hyphens and underscores.
	Name string
	// Summary is the manager's rule in one line.
	Summary string
	// New makes the manager of one transactional memory.
	New func() Manager

	// IgnoresReads lets engines skip Open for reads, which speeds up every read.
	IgnoresReads bool
	// NonBlocking says that an attacker aborts a stalled victim after a bounded
	// wait. An obstruction-free engine is so only under such a manager.
	NonBlocking bool
	// OldestWins says that the transaction that started first wins every conflict.
	OldestWins bool
}

var (
	registry  = xsync.NewMapOf[string, Definition]()
	validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)
)

func init() {
	for _, d := range []Definition{
		{Name: "polka", New: newPolka, NonBlocking: true,
			Summary: "priority is objects opened; the lower backs off exponentially, gaining one each wait"},
		{Name: "karma", New: newKarma, NonBlocking: true,
			Summary: "polka's priorities with a fixed wait"},
		{Name: "greedy", New: func() Manager { return newGreedy(false) }, IgnoresReads: true, OldestWins: true,
			Summary: "the older aborts the younger, the younger waits; age survives restarts"},
		{Name: "serializer", New: func() Manager { return newGreedy(true) }, IgnoresReads: true,
			Summary: "greedy with a new timestamp at each restart"},
		{Name: "aggressive", New: func() Manager { return newFixed(AbortVictim) }, IgnoresReads: true, NonBlocking: true,
			Summary: "always abort the victim"},
		{Name: "suicide", New: func() Manager { return newFixed(AbortSelf) }, IgnoresReads: true,
			Summary: "abort yourself and restart at once"},
		{Name: "backoff", New: newBackoff, IgnoresReads: true,
			Summary: "abort yourself and restart after exponential backoff"},
		{Name: "two-phase", New: newTwoPhase, IgnoresReads: true,
			Summary: "backoff until the tenth write, then greedy"},
	} {
		Register(d)
	}
}

// Register makes a manager available by name, usually from an init function.
// It panics if the definition is incomplete or the name is taken.
func Register(d Definition) {
	if !validName.MatchString(d.Name) || d.New == nil {
		panic(fmt.Sprintf("contention: manager %q needs New and a name that matches %s", d.Name, validName))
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

// Lookup finds a manager by name, in any letter case. Its error lists the choices.
func Lookup(name string) (Definition, error) {
	if d, ok := registry.Load(strings.ToLower(name)); ok {
		return d, nil
	}
	var names []string
	for _, d := range Managers() {
		names = append(names, d.Name)
	}
	return Definition{}, fmt.Errorf("unknown contention manager %q (choose from %s)", name, strings.Join(names, ", "))
}
