package vacation

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/intset"
	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A kind is what a table has on offer.
type kind uint8

const (
	car kind = iota
	flight
	room
	kinds = 3
)

func (k kind) String() string { return [kinds]string{car: "car", flight: "flight", room: "room"}[k] }

// An item is the key of a reservation.
type item struct {
	kind kind
	id   int32
}

func (i item) String() string { return fmt.Sprint(i.kind, " ", i.id) }

// A reservation counts the units of one item. The original has a word for each field, but every access there reads
// the number of free units, and every update writes it. So a single Var gives the same conflicts.
type reservation struct {
	free, total int64
	used, price int32
	// edits makes every version differ from the last, so that no update can be lost unseen.
	edits uint64
}

// Class is the name that --explain gives to a Var of this type.
func (reservation) Class() string { return "reservation" }

func (r *reservation) addsUp() bool {
	return r.used >= 0 && r.free >= 0 && int64(r.used)+r.free == r.total
}

// A booking is one unit that a customer holds, at the price that it had then.
type booking struct {
	item
	price int32
}

// byItem is the original's order of bookings. The original subtracts kinds as unsigned numbers, so each booking
// compares as greater than any booking of another kind. A search therefore ends at the first booking of another
// kind, and a customer can book an item twice. The original's results depend on this.
func byItem(a, b booking) int {
	if a.kind != b.kind {
		return 1
	}
	return cmp.Compare(a.id, b.id)
}

type (
	table    = intset.Map[*stm.Var[reservation]]
	customer = stamp.List[booking]
)

// A database is the shared data.
type database struct {
	parameters
	mem       *stm.Memory
	tables    [kinds]*table
	customers *intset.Map[*customer]
	// built is the checksum before the first task. added has what each thread's commits added to it, once the thread has ended.
	built checksum
	added []checksum
}

// unitsAtOnce is the step in which units come and go.
const unitsAtOnce = 100

// build fills the tables with the original's values, in the original's order.
func build(ctx context.Context, mem *stm.Memory, p parameters, threads int) (_ *database, err error) {
	db := &database{parameters: p, mem: mem, added: make([]checksum, threads)}
	r, ids, drawn := stamp.NewRandom(0), make([]int, p.relations), make([]reservation, p.relations+1)
	for i := range ids {
		ids[i] = i + 1
	}
	for k := range db.tables {
		stamp.Shuffle(r, ids)
		for _, id := range ids {
			units := int64(unitsAtOnce * (1 + r.Below(5)))
			drawn[id] = reservation{free: units, total: units, price: drawPrice(r)}
		}
		if db.tables[k], err = intset.Grow(ctx, mem, ids, func(id int) *stm.Var[reservation] { return stm.NewVar(drawn[id]) }); err != nil {
			return nil, err
		}
	}
	stamp.Shuffle(r, ids)
	if db.customers, err = intset.Grow(ctx, mem, ids, func(int) *customer { return new(customer) }); err != nil {
		return nil, err
	}
	// A Var's first use is slower, and is no part of the job. The audit uses each Var once, before the job starts.
	found, err := db.audit(ctx)
	db.built = found.checksum
	return db, err
}
