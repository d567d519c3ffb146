package genome

import (
	"cmp"

	"github.com/stmbench7-go/stmbench7/stm"
)

// An entry holds one unique segment, as a member of a chain of overlapping segments. It begins as a chain of its
// own. Each field that STAMP shares is a Var of its own.
type entry struct {
	claim stm.Var[claim]
	// isFirst says that no entry comes before this one. first is kept up to date
	// only in a chain's last entry, and last and length only in its first.
	isFirst     stm.Var[field[bool]]
	first, last stm.Var[field[*entry]]
	length      stm.Var[field[int32]]
	// overlap is how many letters the segment shares with the next.
	overlap stm.Var[field[int32]]

	number int
	// One thread owns the rest in each phase.
	segment segment
	next    *entry
	// suffixHash is the hash of the suffix that the coming round tries to match.
	suffixHash hash
	// skip is the distance to a later entry. No entry in between is the last of its chain.
	skip int
}

func compareEntries(a, b *entry) int { return cmp.Compare(a.number, b.number) }

// A claim says which segment has taken an entry.
type claim struct {
	segment segment
	taken   bool
}

// Class is the name that --explain gives to a Var of this type.
func (claim) Class() string { return "entry claim" }

// A field counts its writes, so that a lost write shows even after a later write has replaced the value.
type field[T any] struct {
	value  T
	writes int32
}

// Class is the name that --explain gives to a Var of this type.
func (field[T]) Class() string { return "segment chain" }

func write[T any](tx *stm.Tx, v *stm.Var[field[T]], value T) {
	f := v.Edit(tx)
	f.value, f.writes = value, f.writes+1
}

func (e *entry) prepare(tx *stm.Tx, segmentLength int) {
	e.claim.Set(tx, claim{})
	e.isFirst.Set(tx, field[bool]{value: true})
	e.first.Set(tx, field[*entry]{value: e})
	e.last.Set(tx, field[*entry]{value: e})
	e.length.Set(tx, field[int32]{value: int32(segmentLength)})
	e.overlap.Set(tx, field[int32]{})
}

const writesPerJoin = 5

// join puts the chain that begins with next behind the chain that ends with e.
func (e *entry) join(tx *stm.Tx, next *entry, overlap int32) {
	write(tx, &next.isFirst, false)
	last, first := next.last.Get(tx).value, e.first.Get(tx).value
	write(tx, &last.first, first)
	write(tx, &first.last, last)
	write(tx, &e.overlap, overlap)
	write(tx, &first.length, first.length.Get(tx).value+next.length.Get(tx).value-overlap)
}

// A snapshot is what an entry's Vars hold.
type snapshot struct {
	claim
	isFirst                 bool
	first, last             *entry
	length, overlap, writes int
}

func (e *entry) snapshot(tx *stm.Tx) snapshot {
	isFirst, first, last, length, overlap := e.isFirst.Get(tx), e.first.Get(tx), e.last.Get(tx), e.length.Get(tx), e.overlap.Get(tx)
	return snapshot{
		claim: e.claim.Get(tx), isFirst: isFirst.value, first: first.value, last: last.value, length: int(length.value), overlap: int(overlap.value),
		writes: int(isFirst.writes + first.writes + last.writes + length.writes + overlap.writes),
	}
}
