package vacation

import "github.com/stmbench7-go/stmbench7/workloads/internal/stamp"

type action uint8

const (
	makeReservation action = iota
	deleteCustomer
	updateTables
)

// A task is what one transaction is to do.
type task struct {
	action   action
	count    uint16 // of its queries
	customer int32
	first    int32 // the index of its first query
}

// A query names an item to ask about, or to change.
type query struct {
	id   int32
	kind kind
	// price is the new price in an update that adds units, and 0 in one that removes them.
	price uint8
}

func (q query) item() item { return item{q.kind, q.id} }

// A taskList has the tasks of the whole job. It never changes.
type taskList struct {
	tasks   []task
	queries []query
}

func (l *taskList) queriesOf(t task) []query { return l.queries[t.first:][:t.count] }

func drawPrice(r *stamp.Random) int { return 50 + 10*r.Below(5) }

// drawTasks draws what the original's first client draws, in the same order.
func drawTasks(p parameters) taskList {
	r, ids := stamp.NewRandom(0), p.queried()
	// The room is a little over the mean, so that the slice seldom has to grow.
	l := taskList{make([]task, p.tasks), make([]query, 0, p.tasks*(p.queries+1)/2+p.tasks*p.queries/64)}
	drawID := func() int32 { return int32(1 + r.Below(ids)) }
	for i := range l.tasks {
		t := task{first: int32(len(l.queries))}
		switch percentile := r.Below(100); {
		case percentile < p.userPercent:
			t.action, t.count, t.customer = makeReservation, uint16(1+r.Below(p.queries)), drawID()
		case percentile%2 == 1:
			t.action, t.customer = deleteCustomer, drawID()
		default:
			t.action, t.count = updateTables, uint16(1+r.Below(p.queries))
		}
		for range t.count {
			q := query{kind: kind(r.Below(kinds)), id: drawID()}
			if t.action == updateTables && r.Below(2) == 1 {
				q.price = uint8(drawPrice(r))
			}
			l.queries = append(l.queries, q)
		}
		l.tasks[i] = t
	}
	return l
}
