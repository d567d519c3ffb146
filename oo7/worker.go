package oo7

import (
	"context"
	"fmt"
	"strconv"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Result is an operation's outcome. A failure, such as a random id that names nothing, is an
// outcome and not an abort: the transaction commits.
type Result struct {
	Value  int64 // zero when Failed
	Failed bool
}

// String returns the result as a trace has it: the value, or "fail".
func (r Result) String() string {
	if r.Failed {
		return "fail"
	}
	return strconv.FormatInt(r.Value, 10)
}

// failed is what an operation's function returns for a failure. Real results are not negative.
const failed = -1

// Worker runs operations on a structure, one at a time. Each goroutine needs its own.
type Worker struct {
	s      *Structure
	steady bool
	levels stm.LockSet         // the level locks that the structure is tall enough to need
	body   func(*stm.Tx) error // w.attempt, bound once so that Do does not allocate

	linksAdded int
	committed  *committedEdits

	// The operation in progress.
	editor
	op     *definition
	seed   int64
	rng    generator
	result int
	linked int // links made less links removed
	sink   int // touches add the dates that they read here, so that the loads really happen

	// Scratch space. An attempt can be cut short at any access, so each user of one of these
	// prepares it first and assumes nothing about what the last one left.
	order       [maxParts]uint8
	title       [32]byte
	seenBases   idSet
	seenComplex idSet
	members     []partRef
	byID        partTable

	_ [64]byte // keeps the next worker off this one's last cache line
}

// NewWorker returns a worker for s.
func (s *Structure) NewWorker() *Worker {
	w := &Worker{
		s:           s,
		committed:   s.ledger.open(),
		steady:      s.config.Rules == Steady,
		levels:      levelLocks(s.dimensions.Levels),
		seenBases:   newIDSet(s.baseIDs.maximum),
		seenComplex: newIDSet(s.complexIDs.maximum),
		members:     make([]partRef, 64+2*s.atomicIDs.maximum/dateSpan),
		byID:        make(partTable, s.compositeIDs.maximum+1),
	}
	w.body = w.attempt
	return w
}

// Do runs op as one transaction. Every attempt draws its random numbers afresh from seed.
// Neighbouring seeds give correlated first draws, so derive them with a mixing function.
//
// If report is not nil, the transaction is described there. The error is the Memory's, such as
// the context's after a cancellation, or says that op is not an operation.
func (w *Worker) Do(ctx context.Context, op Operation, seed int64, report *stm.Report) (Result, error) {
	if !op.valid() {
		return Result{}, fmt.Errorf("unknown operation number %d", op)
	}
	w.op, w.seed = &definitions[op], seed
	needed := w.levels | ^lockAssemblies
	locks := stm.Locks(w.op.reads&needed, w.op.writes&needed)
	var err error
	if w.op.writes == 0 {
		err = w.s.mem.ReadOnly(ctx, w.body, locks, stm.Observe(report))
	} else {
		err = w.s.mem.Atomically(ctx, w.body, locks, stm.Observe(report))
	}
	w.tx = nil
	if err != nil {
		return Result{}, err
	}
	w.linksAdded += w.linked
	w.committed.edits += w.edits
	if w.result == failed {
		return Result{Failed: true}, nil
	}
	return Result{Value: int64(w.result)}, nil
}

// LinksAdded returns the number of links that this worker's committed operations have made, less
// those that they removed. Summed over the workers, it follows the structure's size during a run
// with no transaction. Like Do, it belongs to the worker's goroutine.
func (w *Worker) LinksAdded() int { return w.linksAdded }

func (w *Worker) attempt(tx *stm.Tx) error {
	w.editor, w.rng, w.linked = editor{tx: tx}, seeded(w.seed), 0
	w.result = w.op.run(w, w.op.action)
	return nil
}

// These three draw an id and return what it names, or nil.

func (w *Worker) randomComposite() *composite {
	return w.s.composites.get(w.tx, w.s.compositeIDs.randomID(&w.rng))
}

func (w *Worker) randomBase() *assembly {
	return w.s.bases.get(w.tx, w.s.baseIDs.randomID(&w.rng))
}

func (w *Worker) randomComplex() *assembly {
	return w.s.complexes.get(w.tx, w.s.complexIDs.randomID(&w.rng))
}

// randomPart draws an atomic id and returns that part's composite, or nil, and its position.
func (w *Worker) randomPart() (*composite, uint8) {
	ref := w.s.atomics.get(w.tx, w.s.atomicIDs.randomID(&w.rng))
	if ref == 0 {
		return nil, 0
	}
	return w.s.composites.get(w.tx, ref.composite()), ref.position()
}

// These three follow a list. Its holder joins the read set as it does by a touch, but the date is
// not loaded: lists change only under the structure lock, so following one needs no other lock.

func (w *Worker) children(a *assembly) []*assembly { return a.state.View(w.tx).children }
func (w *Worker) links(a *assembly) []*composite   { return a.state.View(w.tx).links }
func (w *Worker) usedIn(c *composite) []*assembly  { return c.state.View(w.tx).usedIn }

// idSet is a bit set of ids.
type idSet []uint64

func newIDSet(maximum int) idSet {
	// Whole cache lines, so that two workers' sets never share one.
	return make(idSet, (maximum/512+1)*8)
}

// add reports whether id is new to the set.
func (s idSet) add(id int32) bool {
	word, bit := &s[id>>6], uint64(1)<<(id&63)
	isNew := *word&bit == 0
	*word |= bit
	return isNew
}
