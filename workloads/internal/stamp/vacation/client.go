package vacation

import (
	"context"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A client runs tasks for one thread. It looks a key up again wherever the original does, since those reads are much of the workload.
type client struct {
	db *database
	// committed is what its commits have added to the checksum.
	committed checksum

	// pending is what the running attempt adds to the checksum, and impossible is what it has seen that no serial run has.
	// The original restarts such an attempt. Here the engine must abort it, or the run is invalid.
	pending    checksum
	impossible error
	_          [128]byte // keeps the next client off these cache lines
}

func (db *database) NewClient() workloads.Client {
	c := &client{db: db}
	db.clients = append(db.clients, c)
	return c
}

// Do gives the price of what it booked, the bill of the customer that it deleted, or how many updates took effect.
func (c *client) Do(ctx context.Context, _ int, seed int64, report *stm.Report) (workloads.Result, error) {
	t := c.db.tasks[seed]
	var value int64
	err := c.db.mem.Atomically(ctx, func(tx *stm.Tx) error {
		c.pending, c.impossible = 0, nil
		switch t.action {
		case makeReservation:
			value = c.makeReservation(tx, int(t.customer), c.db.queriesOf(t))
		case deleteCustomer:
			value = c.deleteCustomer(tx, int(t.customer))
		case updateTables:
			value = c.updateTables(tx, c.db.queriesOf(t))
		}
		return nil
	}, stm.Observe(report))
	switch {
	case err != nil:
		return workloads.Result{}, err
	case c.impossible != nil:
		return workloads.Result{}, fmt.Errorf("%w: %w", workloads.ErrInvalid, c.impossible)
	}
	c.committed += c.pending
	return workloads.Result{Value: value}, nil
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

// makeReservation books the dearest car, flight and room among those queried, for a customer who may be new.
func (c *client) makeReservation(tx *stm.Tx, customerID int, queries []query) (cost int64) {
	var dearest [kinds]booking
	found := false
	for _, q := range queries {
		if v := c.find(tx, q.item()); v == nil || v.View(tx).free < 0 {
			continue
		}
		if v := c.find(tx, q.item()); v != nil {
			if price := v.View(tx).price; price > dearest[q.kind].price {
				dearest[q.kind], found = booking{q.item(), price}, true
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
			cost += c.book(tx, customerID, b.item)
		}
	}
	return cost
}

// book gives a customer one unit, and returns its price. It returns 0 if none is free, or the customer has one already.
func (c *client) book(tx *stm.Tx, customerID int, i item) int64 {
	bookings, found := c.db.customers.Get(tx, customerID)
	v := c.find(tx, i)
	if !found || v == nil || v.View(tx).free < 1 {
		return 0
	}
	b := booking{i, c.edit(tx, i, v, take).price}
	if !bookings.InsertUnique(tx, b, byItem) {
		c.edit(tx, i, v, giveBack)
		return 0
	}
	c.pending += b.hash(customerID)
	return int64(b.price)
}

// deleteCustomer adds up a customer's bill, and then cancels the bookings and removes the customer.
func (c *client) deleteCustomer(tx *stm.Tx, id int) (bill int64) {
	bookings, found := c.db.customers.Get(tx, id)
	if !found {
		return 0
	}
	count := 0
	for b := range bookings.All(tx) {
		bill, count = bill+int64(b.price), count+1
	}
	// The original does not read the size. That adds no conflict, since whoever writes the size also writes a link.
	if size := bookings.Len(tx); size != count {
		c.impossible = errSize(id, size, count)
	}
	if bookings, found = c.db.customers.Get(tx, id); !found {
		c.impossible = fmt.Errorf("customer %d vanished in mid-transaction", id)
		return bill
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
	return bill
}

// updateTables adds units at a new price, or removes them. A flight goes whole, and only if nobody has booked it.
func (c *client) updateTables(tx *stm.Tx, queries []query) (changed int64) {
	for _, q := range queries {
		units := int64(unitsAtOnce)
		switch {
		case q.price != 0:
		case q.kind != flight:
			units = -unitsAtOnce
		default:
			v := c.find(tx, q.item())
			if v == nil || v.View(tx).used > 0 {
				continue
			}
			units = -v.View(tx).total
		}
		if c.addUnits(tx, q.item(), units, int32(q.price)) {
			changed++
		}
	}
	return changed
}

// addUnits adds free units, or removes them if there are enough, and reports whether it did. A price of 0 keeps the old one.
// An item enters its table with its first unit, and leaves with its last.
func (c *client) addUnits(tx *stm.Tx, i item, units int64, price int32) bool {
	v := c.find(tx, i)
	switch {
	case v == nil && units > 0:
		first := reservation{free: units, total: units, price: price}
		v = new(stm.Var[reservation])
		v.Init(tx, first)
		c.db.tables[i.kind].Add(tx, int(i.id), v)
		c.pending += first.hash(i)
		return true
	case v == nil || v.View(tx).free+units < 0:
		return false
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
	return true
}
