package oo7

import "github.com/stmbench7-go/stmbench7/stm"

// The dates that an atomic part can have: the initial range, widened by a redate.
const (
	firstPartDate date = usualDate - 1
	lastPartDate  date = usualDate + dateSpan
)

// dateIndex maps a build date to the set of atomic parts that have that date. The other five indexes
// are B+trees. But an atomic part can have only 1,002 dates, so this index is a table in date order,
// with a Var for each date's set. A range of dates is a range of the table.
//
// Updates conflict only when they share a date, exactly as they would in a tree from date to set. The
// table saves the descent of that tree, which T3c would make 3.5 million times at the default size.
type dateIndex [lastPartDate - firstPartDate + 1]stm.Var[dateSet]

func (x *dateIndex) at(d date) *stm.Var[dateSet] { return &x[d-firstPartDate] }

// dateSet adds and removes in constant time. A member stays in the slot that it was given, which
// its partState records, so removing one part never writes another.
type dateSet struct {
	// A slot holds a member, which is positive, or is vacant. Vacant slots form a list, in which
	// -(i+1) stands for slot i and 0 for the end.
	slots  []partRef
	vacant partRef // the head of that list
	editCount
}

// Clone gives a transaction its private copy.
func (s dateSet) Clone() dateSet { return s.CloneInto(dateSet{}) }

// CloneInto makes dateSet an stm.Recycler.
func (s dateSet) CloneInto(spare dateSet) dateSet {
	s.slots = append(spare.slots[:0], s.slots...)
	return s
}

// add returns the new member's slot.
func (s *dateSet) add(part partRef) uint16 {
	if s.vacant == 0 {
		s.slots = append(s.slots, part)
		return uint16(len(s.slots) - 1)
	}
	slot := ^s.vacant
	s.vacant, s.slots[slot] = s.slots[slot], part
	return uint16(slot)
}

// remove vacates the part's slot. Only a broken engine lets the slot hold something else; that is
// left as it is, for Check to report.
func (s *dateSet) remove(part partRef, slot uint16) {
	if int(slot) < len(s.slots) && s.slots[slot] == part {
		s.slots[slot], s.vacant = s.vacant, ^partRef(slot)
	}
}

// members returns the set's members, stored in buffer if they fit.
func (s *dateSet) members(buffer []partRef) []partRef {
	if cap(buffer) < len(s.slots) {
		buffer = make([]partRef, 2*len(s.slots))
	}
	buffer = buffer[:len(s.slots)]
	n := 0
	for _, part := range s.slots {
		// Vacancies fall at random, so they are skipped by arithmetic rather than by a jump.
		buffer[n] = part
		n += int(uint32(-part) >> 31)
	}
	return buffer[:n]
}
