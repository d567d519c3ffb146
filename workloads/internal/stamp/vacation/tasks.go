package vacation

import "github.com/stmbench7-go/stmbench7/workloads/internal/stamp"

// A task is what one transaction is to do.
type task struct {
	op       int
	customer int
	queries  []query
}

// A query names an item to ask about, or to change.
type query struct {
	item
	// price is the new price in an update that adds units, and 0 in one that removes them.
	price int32
}

// stepsPerQuery is about how many cycles it takes to draw a query, or the rest of a task.
const stepsPerQuery = 40

func drawPrice(r *stamp.Random) int32 { return int32(50 + 10*r.Below(5)) }

// draw replaces t with the next task. It takes numbers from r in the order that the original's clients do.
func (t *task) draw(r *stamp.Random, p *parameters) {
	count := 0
	switch percentile := r.Below(100); {
	case percentile < p.userPercent:
		t.op, count, t.customer = opReserve, 1+r.Below(p.queries), 1+r.Below(p.queried)
	case percentile%2 == 1:
		t.op, t.customer = opDeleteCustomer, 1+r.Below(p.queried)
	default:
		t.op, count = opUpdateTables, 1+r.Below(p.queries)
	}
	t.queries = t.queries[:0]
	for range count {
		q := query{item: item{kind(r.Below(kinds)), int32(1 + r.Below(p.queried))}}
		if t.op == opUpdateTables && r.Below(2) == 1 {
			q.price = drawPrice(r)
		}
		t.queries = append(t.queries, q)
	}
}
