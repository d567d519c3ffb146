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
// The STM needs no abort call: unless it declares [Traits.RollsBack], an attempt's
// writes are stored back before it is given up. It may report a conflict by panicking in Load or Store, by
// returning an error from them, or only at commit.
//
// Run is called on a helper goroutine, which is suspended while Load and Store
// are called on the body's. The STM must not tie a transaction to a goroutine.
//
// The test kit also calls an adapter directly, and tries whichever of the optional
// interfaces it has, from [Retrier] to [Privatizer]. The benchmarks use none of those.
type Adapter[Tx, Var any] interface {
	// Traits declares what the STM guarantees.
	Traits() Traits
	// NewVar makes a variable, outside any transaction of the caller's.
	NewVar(first Version) *Var
	// Load reads a variable, seeing the transaction's own writes.
	Load(tx Tx, v *Var) (Version, error)
	// Store writes a variable.
	Store(tx Tx, v *Var, version Version) error
	// Run runs one transaction, calling attempt as often as the STM likes, and
	// returns nil once an attempt that returned nil has committed.
	//
	// A panic or error from Load or Store comes out of attempt unchanged, for the
	// STM to handle. After any other error from attempt, Run must return that
	// error, and may either commit the attempt or drop it. An STM that does not
	// retry by itself returns ErrConflict. Any other error ends the transaction.
	// Any other panic must reach the caller, as a panic or an error, with nothing left locked.
	Run(readOnly bool, attempt func(Tx) error) error
}

// Adapt makes an Engine of an Adapter, for a [Definition]'s New to return.
//
// The engine has stamps whatever the STM is. Under [WithStamps], each
// transaction ends by reading one shared variable and, if it wrote, advancing
// it. That adds conflicts between overlapping commits.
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
	committer    atomic.Pointer[Attempt] // the latest to begin one, under WithProvenance
}

func (e *adapted[Tx, Var]) Traits() Traits { return e.adapter.Traits() }

func (e *adapted[Tx, Var]) NewTransaction(t *Thread) Transaction {
	b := &bridge[Tx, Var]{adapted: e, thread: t}
	t.Identify(b)
	t.bridge = b
	return b
}
