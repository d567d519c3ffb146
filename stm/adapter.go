package stm

import (
	"errors"
	"sync/atomic"
)

// ErrConflict is what an [Adapter] returns, or wraps, to have an attempt retried.
var ErrConflict = errors.New("stm: conflict")

// An Adapter wraps an STM that owns its retry loop and its variables. Tx is that
// STM's transaction handle and Var its variable, which here always holds a [Version].
//
// The STM needs no abort call. Unless it declares [Traits.RollsBack], the old values are stored back
// before an attempt is given up. The STM may report a conflict by panicking in Load or Store, by
// returning an error from them, or only at commit.
//
// Run is called on a helper goroutine, which is suspended while Load and Store
// are called on the body's. The STM must not tie a transaction to a goroutine.
//
// The engine that [Adapt] makes does work that an STM might get wrong by itself, so the test kit also
// calls the adapter directly. The kit tests whichever optional interfaces the adapter has, from
// [Retrier] to [Privatizer]. The benchmarks use none of the optional interfaces.
type Adapter[Tx, Var any] interface {
	// Traits declares what the STM guarantees.
	Traits() Traits
	// NewVar makes a variable. It may take the STM's lock or run a transaction, since its caller is
	// never inside an attempt. So variables are made ahead of need, and first may be a placeholder.
	NewVar(first Version) *Var
	// Load reads a variable, seeing the transaction's own writes.
	Load(tx Tx, v *Var) (Version, error)
	// Store writes a variable.
	Store(tx Tx, v *Var, version Version) error
	// Run runs one transaction, calling attempt as often as the STM likes, and
	// returns nil once an attempt that returned nil has committed.
	//
	// A panic or error from Load or Store comes out of attempt unchanged, for the STM to handle. If
	// attempt returns any other error, Run must return that error, and may either commit the attempt
	// or drop it. Any other panic must reach Run's caller, as a panic or an error, with nothing left
	// locked.
	//
	// An STM that does not retry by itself returns ErrConflict from Run to have the transaction
	// retried. Any other error from Run ends the transaction.
	Run(readOnly bool, attempt func(Tx) error) error
}

// Adapt makes an Engine of an Adapter, for a [Definition]'s New to return.
//
// The engine is a [Stamper] whether or not the STM has a clock. Under [WithStamps], each transaction
// ends by reading one shared counter, and an updater also increments the counter. The counter adds
// conflicts between overlapping commits.
func Adapt[Tx, Var any](s Settings, a Adapter[Tx, Var]) Engine {
	e := &adapted[Tx, Var]{adapter: a, rollsBack: a.Traits().RollsBack}
	e.pool.level = fewestSpares
	e.restock()
	if s.Stamps {
		e.clock = a.NewVar(versionOf(new(uint64)))
	}
	return e
}

type adapted[Tx, Var any] struct {
	adapter   Adapter[Tx, Var]
	rollsBack bool
	clock     *Var // holds a uint64; nil without stamps
	pool      sparePool[Var]
	_         [64]byte // every transaction reads the fields above, and every commit writes those below
	// Counts of the updating commits begun and ended, successful or not.
	begun, ended Word
	committer    atomic.Pointer[Attempt] // the latest to begin such a commit, under WithProvenance
}

func (e *adapted[Tx, Var]) Traits() Traits { return e.adapter.Traits() }

func (e *adapted[Tx, Var]) NewTransaction(t *Thread) Transaction {
	b := &bridge[Tx, Var]{adapted: e, thread: t}
	t.Identify(b)
	t.bridge = b
	return b
}
