package vacation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// totals are what an audit finds in a sound database.
type totals struct {
	customers, billed, reserved, capacity int64
	checksum                              checksum
}

func errUnits(i item, r *reservation) error {
	return fmt.Errorf("%v has %d units used and %d free, of %d", i, r.used, r.free, r.total)
}

func errSize(customerID, size, count int) error {
	return fmt.Errorf("customer %d has %d bookings, in a list whose size is %d", customerID, count, size)
}

// audit checks the trees, and that the units in use match the customers' bookings. It takes a transaction for each
// record, so nothing else may be running.
func (db *database) audit(ctx context.Context) (sum totals, err error) {
	var held [kinds][]int32 // by ID
	for k := range held {
		held[k] = make([]int32, db.relations+1)
	}
	var recordErr error
	err = db.customers.CheckEach(ctx, db.mem, func(id int, c *customer) {
		if recordErr == nil {
			recordErr = db.auditCustomer(ctx, id, c, &held, &sum)
		}
	})
	if err := cmp.Or(err, recordErr); err != nil {
		return sum, fmt.Errorf("among the customers: %w", err)
	}
	for k, table := range db.tables {
		err = table.CheckEach(ctx, db.mem, func(id int, v *stm.Var[reservation]) {
			if recordErr == nil {
				recordErr = db.auditReservation(ctx, item{kind(k), int32(id)}, v, held[k][id], &sum)
			}
			held[k][id] = 0
		})
		if err := cmp.Or(err, recordErr); err != nil {
			return sum, fmt.Errorf("among the %vs: %w", kind(k), err)
		}
		if id := slices.IndexFunc(held[k], func(units int32) bool { return units > 0 }); id >= 0 {
			return sum, fmt.Errorf("%v is booked, but is not on offer", item{kind(k), int32(id)})
		}
	}
	return sum, nil
}

func (db *database) auditCustomer(ctx context.Context, id int, c *customer, held *[kinds][]int32, sum *totals) error {
	var bookings []booking
	var size int
	if err := db.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		bookings, size = bookings[:0], c.Len(tx)
		for b := range c.All(tx) {
			bookings = append(bookings, b)
		}
		return nil
	}); err != nil {
		return err
	}
	if size != len(bookings) {
		return errSize(id, size, len(bookings))
	}
	sum.customers++
	sum.checksum += customerHash(id)
	for _, b := range bookings {
		held[b.kind][b.id]++
		sum.billed += int64(b.price)
		sum.checksum += b.hash(id)
	}
	return nil
}

func (db *database) auditReservation(ctx context.Context, i item, v *stm.Var[reservation], held int32, sum *totals) error {
	var r reservation
	switch err := db.mem.ReadOnly(ctx, func(tx *stm.Tx) error { r = v.Get(tx); return nil }); {
	case err != nil:
		return err
	case !r.addsUp():
		return errUnits(i, &r)
	case r.used != held:
		return fmt.Errorf("%v has %d units used, but customers hold %d", i, r.used, held)
	}
	sum.reserved += int64(r.used)
	sum.capacity += r.total
	sum.checksum += r.hash(i)
	return nil
}

// Check also compares checksums, since a transaction that is lost whole leaves the database sound.
func (db *database) Check(ctx context.Context) (workloads.Outcome, error) {
	found, err := db.audit(ctx)
	if err != nil {
		return nil, err
	}
	want := db.built
	for _, added := range db.added {
		want += added
	}
	if found.checksum != want {
		return nil, errors.New("the tables are not those that the tasks that committed leave")
	}
	return workloads.Outcome{
		"customers": workloads.Number(found.customers), "billed": workloads.Number(found.billed),
		"reserved": workloads.Number(found.reserved), "capacity": workloads.Number(found.capacity),
	}, nil
}

func (db *database) State(ctx context.Context) (string, error) {
	found, err := db.audit(ctx)
	return fmt.Sprintf("customers=%d reserved=%d checksum=%016x", found.customers, found.reserved, found.checksum), err
}
