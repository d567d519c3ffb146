// Package vacation registers the benchmark vacation: STAMP's travel reservation system, one transaction for each task.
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
	mostTasks     = 1 << 26
	// mostDrawn limits tasks times queries, since every task is drawn before the run.
	mostDrawn = 1 << 28
	// deepest is the most nodes on a way down a red-black tree of mostRelations.
	deepest = 48
)

type parameters struct{ queries, queriedPercent, userPercent, relations, tasks int }

func declare(flags *flag.FlagSet) workloads.Planner {
	p := new(parameters)
	flags.IntVar(&p.queries, "n", 2, "the most queries in a task, up to 1,024")
	flags.IntVar(&p.queriedPercent, "q", 90, "the percentage of the relations that tasks use: less gives more contention")
	flags.IntVar(&p.userPercent, "u", 98, "the percentage of tasks that make a reservation")
	flags.IntVar(&p.relations, "r", 1<<16, "how many relations each table starts with, up to 16,777,216")
	flags.IntVar(&p.tasks, "t", 1<<18, "how many tasks there are, up to 67,108,864")
	return func(workloads.Settings) (workloads.Plan, error) { return p.plan() }
}

// queried returns the highest ID that a task can name.
func (p parameters) queried() int {
	// The conversion rounds the product, so that every processor gives the original's answer.
	return int(float64(float64(p.queriedPercent)/100*float64(p.relations)) + 0.5)
}

func (p parameters) check() error {
	switch err := cmp.Or(
		param.InRange("n", p.queries, 1, mostQueries), param.InRange("q", p.queriedPercent, 1, 100), param.InRange("u", p.userPercent, 0, 100),
		param.InRange("r", p.relations, 1, mostRelations), param.InRange("t", p.tasks, 1, mostTasks)); {
	case err != nil:
		return err
	case p.tasks > mostDrawn/p.queries:
		return fmt.Errorf("t times n must be at most %d, not %d", mostDrawn, int64(p.tasks)*int64(p.queries))
	case p.queried() == 0:
		return fmt.Errorf("q=%d percent of r=%d relations leaves none to query: raise q or r", p.queriedPercent, p.relations)
	}
	return nil
}

func (p parameters) plan() (workloads.Plan, error) {
	if err := p.check(); err != nil {
		return workloads.Plan{}, err
	}
	// Deleting a customer looks up each booking, and no customer is likely to get eight times the mean number of tasks.
	bookings := kinds * min(p.queried(), 8*(1+p.tasks/p.queried()))
	return workloads.Plan{
		Operations: []workloads.Operation{{Name: "task", Summary: "make a reservation, delete a customer or update the tables", Share: 1}},
		Tasks:      int64(p.tasks),
		Accesses:   deepest * (8*(p.queries+kinds) + bookings),
		Brief:      true,
		Build:      func(ctx context.Context, mem *stm.Memory) (workloads.Instance, error) { return build(ctx, mem, p) },
	}, nil
}
