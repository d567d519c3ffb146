// Package vacation registers the benchmark vacation: STAMP's travel reservation system, one transaction for each task.
//
// The database has four red-black trees: cars, flights, rooms and customers. Each customer has a list of bookings.
// Of the tasks, u percent make a reservation. About half of the rest delete a customer, and the others update the
// tables.
//
// # Outcome
//
// As in STAMP, each thread draws its own tasks. So the outcome depends on the number of threads, and on one thread
// it is the original's.
//
//   - customers: the customers that are left.
//   - billed: the sum of their bills.
//   - reserved: the units that are in use.
//   - capacity: all units, used or free.
//
// # Differences from the original
//
//   - The trees start with the shapes and colours that STAMP's order of insertion gives, but their nodes lie in
//     memory in the tree's order.
//   - The threads do exactly t tasks. STAMP rounds each thread's share.
//   - The defaults are the low-contention mix, at a small size. STAMP's are n=10,u=80,t=67108864.
//   - An item's units and price are one Var. STAMP's four words conflict in the same cases.
//   - Deleting a customer also reads the size of the list of bookings, to check it. That adds no conflict.
//   - STAMP restarts a transaction that sees impossible numbers. Here the run is invalid if such a transaction commits.
//
// One oddity of the original is kept: a customer can book an item twice (see byItem). Package stamp lists the
// differences that all the programs share.
package vacation

import (
	"cmp"
	"context"
	"flag"
	"fmt"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func init() {
	workloads.Register(workloads.Definition{
		Name:       "vacation",
		Summary:    "STAMP's travel reservations, in four red-black trees",
		Job:        true,
		Parameters: declare,
	})
}

const (
	mostQueries   = 1024
	mostRelations = 1 << 24
	mostTasks     = 1 << 30
	// deepest is the most nodes on a way down a red-black tree of mostRelations.
	deepest = 48
)

const (
	opReserve = iota
	opDeleteCustomer
	opUpdateTables
)

type parameters struct {
	queries, queriedPercent, userPercent, relations, tasks int
	// queried is the highest ID that a task can name.
	queried int
}

func declare(flags *flag.FlagSet) workloads.Planner {
	p := new(parameters)
	flags.IntVar(&p.queries, "n", 2, "the most queries in a task, up to 1,024")
	flags.IntVar(&p.queriedPercent, "q", 90, "the percentage of the relations that tasks use: less gives more contention")
	flags.IntVar(&p.userPercent, "u", 98, "the percentage of tasks that make a reservation")
	flags.IntVar(&p.relations, "r", 1<<16, "how many relations each table starts with, up to 16,777,216")
	flags.IntVar(&p.tasks, "t", 1<<18, "how many tasks the threads share, up to 1,073,741,824")
	return func(workloads.Settings) (workloads.Plan, error) { return p.plan() }
}

func (p parameters) plan() (workloads.Plan, error) {
	if err := cmp.Or(
		param.InRange("n", p.queries, 1, mostQueries), param.InRange("q", p.queriedPercent, 1, 100), param.InRange("u", p.userPercent, 0, 100),
		param.InRange("r", p.relations, 1, mostRelations), param.InRange("t", p.tasks, 1, mostTasks)); err != nil {
		return workloads.Plan{}, err
	}
	// The outer conversion to float64 rounds the product, so that every processor gives the original's answer.
	if p.queried = int(float64(float64(p.queriedPercent)/100*float64(p.relations)) + 0.5); p.queried == 0 {
		return workloads.Plan{}, fmt.Errorf("q=%d percent of r=%d relations leaves none to query: raise q or r", p.queriedPercent, p.relations)
	}
	// Deleting a customer looks up each booking. Unless u is 100, at least one task in a hundred
	// is a deletion, so a customer seldom lasts for a thousand tasks that name it.
	bookings := kinds * min(1000, p.tasks)
	return workloads.Plan{
		Operations: []workloads.Operation{
			opReserve:        {Name: "reserve", Summary: "query items, and book the dearest car, flight and room for a customer"},
			opDeleteCustomer: {Name: "delete-customer", Summary: "add up a customer's bill, cancel the bookings and remove the customer"},
			opUpdateTables:   {Name: "update-tables", Summary: "add units of items at a new price, or remove units"},
		},
		Transactions: int64(p.tasks),
		Accesses:     deepest * (8*(p.queries+kinds) + bookings),
		Brief:        true,
		BuildProgram: func(ctx context.Context, mem *stm.Memory, threads int) (workloads.Program, error) {
			return build(ctx, mem, p, threads)
		},
	}, nil
}
