package vacation

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A client runs tasks for one thread. It looks a key up again wherever the original does, since those reads are much of the workload.
type client struct {
	db *database
	// pending is what the running attempt adds to the checksum. impossible is set if the attempt has seen a state that
	// no serial run gives. The original restarts such an attempt. Here the engine must abort it, or the run is invalid.
	pending    checksum
	impossible error
}

// Run does one thread's share of the tasks. As in the original, the thread's ID is the seed from which it draws them.
func (db *database) Run(thread *workloads.Thread) (err error) {
	defer stamp.RecoverDamage(&err, db.customers, db.tables[car], db.tables[flight], db.tables[room])
	share := db.tasks / thread.Threads()
	if thread.ID() < db.tasks%thread.Threads() {
		share++
	}
	r, c := stamp.NewRandom(uint32(thread.ID())), client{db: db}
	// The spare room keeps other threads' queries off these cache lines.
	t := task{queries: make([]query, 0, db.queries+16)}
	var added checksum
	for range share {
		t.draw(r, &db.parameters)
		thread.Work(stepsPerQuery * (1 + len(t.queries)))
		if err := thread.Atomically(t.op, func(tx *stm.Tx) error { c.attempt(tx, &t); return nil }); err != nil {
			return err
		}
		if c.impossible != nil {
			return fmt.Errorf("%w: %w", workloads.ErrInvalid, c.impossible)
		}
		added += c.pending
	}
	db.added[thread.ID()] = added
	return nil
}

func (c *client) attempt(tx *stm.Tx, t *task) {
	c.pending, c.impossible = 0, nil
	switch t.op {
	case opReserve:
		c.reserve(tx, t.customer, t.queries)
	case opDeleteCustomer:
		c.deleteCustomer(tx, t.customer)
	case opUpdateTables:
		c.updateTables(tx, t.queries)
	}
}

// find returns nil for an item that is not on offer.
func (c *client) find(tx *stm.Tx, i item) *stm.Var[reservation] {
	v, _ := c.db.tables[i.kind].Get(tx, int(i.id))
	return v
}

// edit applies change to an item's reservation, and returns the new version.
func (c *client) edit(tx *stm.Tx, i item, v *stm.Var[reservation], change func(*reservation)) *reservation {
	r := v.Edit(tx)
	c.pending -= r.hash(i)
	change(r)
	r.edits++
	c.pending += r.hash(i)
	if !r.addsUp() {
		c.impossible = errUnits(i, r)
	}
	return r
}

func take(r *reservation)     { r.used, r.free = r.used+1, r.free-1 }
func giveBack(r *reservation) { r.used, r.free = r.used-1, r.free+1 }

// reserve books the dearest car, flight and room among those queried, for a customer who may be new.
func (c *client) reserve(tx *stm.Tx, customerID int, queries []query) {
	var dearest [kinds]booking
	found := false
	for _, q := range queries {
		if v := c.find(tx, q.item); v == nil || v.View(tx).free < 0 {
			continue
		}
		if v := c.find(tx, q.item); v != nil {
			if price := v.View(tx).price; price > dearest[q.kind].price {
				dearest[q.kind], found = booking{q.item, price}, true
			}
		}
	}
	if found && !c.db.customers.Contains(tx, customerID) {
		added := new(customer)
		added.Init(tx)
		c.db.customers.Add(tx, customerID, added)
		c.pending += customerHash(customerID)
	}
	for _, b := range dearest {
		if b.id != 0 {
			c.book(tx, customerID, b.item)
		}
	}
}

// book gives a customer one unit of an item, unless no unit is free or the search finds that the customer has
// booked the item already.
func (c *client) book(tx *stm.Tx, customerID int, i item) {
	bookings, found := c.db.customers.Get(tx, customerID)
	v := c.find(tx, i)
	if !found || v == nil || v.View(tx).free < 1 {
		return
	}
	b := booking{i, c.edit(tx, i, v, take).price}
	if !bookings.InsertUnique(tx, b, byItem) {
		c.edit(tx, i, v, giveBack)
		return
	}
	c.pending += b.hash(customerID)
}

// deleteCustomer adds up a customer's bill, and then cancels the bookings and removes the customer.
func (c *client) deleteCustomer(tx *stm.Tx, id int) {
	bookings, found := c.db.customers.Get(tx, id)
	if !found {
		return
	}
	count, bill := 0, 0
	for b := range bookings.All(tx) {
		count, bill = count+1, bill+int(b.price)
	}
	if bill < count {
		c.impossible = fmt.Errorf("customer %d has a bill of %d for %d bookings", id, bill, count)
	}
	// The original does not read the size. That adds no conflict, since whoever writes the size also writes a link.
	if size := bookings.Len(tx); size != count {
		c.impossible = errSize(id, size, count)
	}
	if bookings, found = c.db.customers.Get(tx, id); !found {
		c.impossible = fmt.Errorf("customer %d vanished in mid-transaction", id)
		return
	}
	for b := range bookings.All(tx) {
		if v := c.find(tx, b.item); v != nil {
			c.edit(tx, b.item, v, giveBack)
		} else {
			c.impossible = fmt.Errorf("customer %d has booked %v, which is not on offer", id, b.item)
		}
		c.pending -= b.hash(id)
	}
	c.db.customers.Remove(tx, id)
	c.pending -= customerHash(id)
}

// updateTables adds units at a new price, or removes units. A flight is removed with all its units, and only if
// nobody has booked it.
func (c *client) updateTables(tx *stm.Tx, queries []query) {
	for _, q := range queries {
		units := int64(unitsAtOnce)
		switch {
		case q.price != 0:
		case q.kind != flight:
			units = -unitsAtOnce
		default:
			v := c.find(tx, q.item)
			if v == nil || v.View(tx).used > 0 {
				continue
			}
			units = -v.View(tx).total
		}
		c.addUnits(tx, q.item, units, q.price)
	}
}

// addUnits adds free units, or removes them if there are enough. A price of 0 keeps the old one.
// An item enters its table with its first unit, and leaves with its last.
func (c *client) addUnits(tx *stm.Tx, i item, units int64, price int32) {
	v := c.find(tx, i)
	switch {
	case v == nil && units > 0:
		first := reservation{free: units, total: units, price: price}
		v = new(stm.Var[reservation])
		v.Init(tx, first)
		c.db.tables[i.kind].Add(tx, int(i.id), v)
		c.pending += first.hash(i)
		return
	case v == nil || v.View(tx).free+units < 0:
		return
	}
	r := c.edit(tx, i, v, func(r *reservation) {
		if r.free, r.total = r.free+units, r.total+units; price != 0 {
			r.price = price
		}
	})
	if r.total == 0 {
		c.pending -= r.hash(i)
		c.db.tables[i.kind].Remove(tx, int(i.id))
	}
}
