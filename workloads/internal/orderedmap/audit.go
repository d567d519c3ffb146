package orderedmap

import (
	"context"
	"errors"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A reading is what one attempt has found.
type reading struct {
	digest uint64
	// damage is the first impossible thing that the attempt saw. It counts only if the attempt commits.
	damage error
}

// fail keeps err, unless it is nil or the reading has failed already.
func (r *reading) fail(err error) {
	if r.damage == nil {
		r.damage = err
	}
}

// result is for an operation that has committed. It is kept small enough to be inlined.
func (r *reading) result() (_ workloads.Result, err error) {
	if r.damage != nil {
		err = impossible{r.damage}
	}
	return workloads.Result{Value: int64(r.digest)}, err
}

// impossible is damage that a committed operation has seen. It makes the run invalid.
type impossible struct{ damage error }

func (e impossible) Error() string { return fmt.Sprintf("%v: %v", workloads.ErrInvalid, e.damage) }
func (impossible) Unwrap() error   { return workloads.ErrInvalid }

// A writeSum adds up writes to records, in any order. A count alone would balance if one record lost a write and
// another got a write twice. The hash shows such a case.
type writeSum struct {
	count int64
	hash  uint64
}

func (s *writeSum) add(id int, times int64) {
	s.count, s.hash = s.count+times, s.hash+uint64(times)*scramble(id)
}

func (s *writeSum) merge(other writeSum) { s.count, s.hash = s.count+other.count, s.hash+other.hash }

// An audit reads a table's records after a run, with a transaction for each.
type audit struct {
	reading
	shown writeSum
}

func (a *audit) visit(ctx context.Context, mem *stm.Memory, t *table, row, id int) {
	var (
		found  reading
		writes int64
	)
	a.fail(inspect(ctx, mem, func(tx *stm.Tx) {
		found = a.reading
		writes = t.read(tx, row, id, &found)
	}))
	a.digest = found.digest
	a.fail(found.damage)
	a.shown.add(id, writes)
}

// verdict compares the writes that the records show with the writes that have committed.
func (a *audit) verdict(committed writeSum) error {
	switch {
	case a.damage != nil:
		return a.damage
	case a.shown.count != committed.count:
		return fmt.Errorf("the records show %d writes, but %d have committed", a.shown.count, committed.count)
	case a.shown.hash != committed.hash:
		return errors.New("the records that show writes are not those that were written")
	}
	return nil
}
