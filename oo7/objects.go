package oo7

import (
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Each design object keeps what can change in one Var. Its other fields are set before the
// transaction that makes it commits, and never again, so they are read with no transaction.
//
// The lists in those Vars (children, links, usedIn) are never changed in place: a modification
// stores a new list. A redate therefore copies no list, and a loop can delete from the list that it
// ranges over.

const (
	initialChildren = 3
	initialLinks    = 3
	baseLevel       = 1
	kinds           = 10 // an object's type is in [0, kinds)

	// Dates are drawn from dateSpan values, starting at oldDate or youngDate for a composite part
	// and at usualDate for everything else.
	dateSpan     = 1000
	oldDate      = 0
	usualDate    = 1000
	youngDate    = 2000
	youngPercent = 10

	maxCoordinate = 100_000
)

// date is a build date.
type date int16

// redated moves an even date down by one and an odd date up by one.
func (d date) redated() date { return d - 1 + (d&1)<<1 }

// module is the single top of the design.
type module struct {
	kind   uint8
	date   stm.Var[date]
	manual stm.Var[manualText]
	root   *assembly
}

// assembly is a base assembly at baseLevel, and a complex assembly above it.
type assembly struct {
	state  stm.Var[assemblyState]
	parent *assembly // nil for the root
	id     int32
	level  uint8
	kind   uint8
}

type assemblyState struct {
	editCount
	date     date
	children []*assembly  // of a complex assembly
	links    []*composite // of a base assembly
}

// composite is a composite part. An atomic part is a position in it: parts holds the atomic parts'
// state and graph the rest of them, both by ascending id, the root part first.
type composite struct {
	parts    []stm.Var[partState]
	state    stm.Var[compositeState]
	id       int32
	kind     uint8
	graph    graph
	document document
}

type compositeState struct {
	editCount
	date   date
	usedIn []*assembly // an entry for each link
}

// partState holds no pointer, so the collector never scans the most numerous object of all.
type partState struct {
	editCount
	x, y int32
	date date
	slot uint16 // where the date index keeps this part, in the set for its date
}

func (p *partState) swap() { p.x, p.y = p.y, p.x }

// partRef names an atomic part without a pointer: its composite's id, then a byte for its position.
// The two indexes of atomic parts hold these, and so are cheap to copy and never scanned.
type partRef int32

func (c *composite) ref(position uint8) partRef { return partRef(c.id)<<8 | partRef(position) }

func (r partRef) composite() int32 { return int32(r >> 8) }
func (r partRef) position() uint8  { return uint8(r) }

type document struct {
	text      stm.Var[text]
	title     string
	composite *composite
}

// with returns a new list that has item at its end.
func with[T any](list []T, item T) []T {
	longer := make([]T, len(list)+1)
	longer[copy(longer, list)] = item
	return longer
}

// without returns a list that lacks the first occurrence of item.
func without[T comparable](list []T, item T) []T {
	i := slices.Index(list, item)
	if i < 0 {
		return list
	}
	return slices.Concat(list[:i], list[i+1:])
}
