// Package anacrolix registers the engine anacrolix, an adapter to
// github.com/anacrolix/stm. It is the worked example of plugging in an STM that
// knows nothing of this project.
//
// The library buffers writes and logs reads in maps. At commit it locks every variable that the
// transaction touched, checks the reads, and runs the transaction again if a read has changed. It
// checks nothing before commit, so it is not opaque. Short writers can starve a long reader.
//
// The library is unchanged, but runs behind [stm.Adapt]. The benchmarks do not use its Retry and
// Select. The conformance checks do, and find the two bugs listed under KnownFaults.
package anacrolix

import (
	foreign "github.com/anacrolix/stm"

	"github.com/stmbench7-go/stmbench7/stm"
)

func init() {
	stm.Register(stm.Definition{
		Name:    "anacrolix",
		Summary: "adapter to github.com/anacrolix/stm: locks and validates everything at commit",
		KnownFaults: []string{
			"blocking-panic",          // a transaction that panics keeps its mutex, and stays on its variables' lists of watchers
			"blocking-outside-access", // AtomicGet takes no lock, so two calls can see a commit's first write and miss its second
		},
		New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, adapter{}) },
	})
}

// The library panics on a nil interface value. A variable holds a Version, which is a struct, so the
// library never meets a nil.
type variable = foreign.Var[stm.Version]

type adapter struct{}

func (adapter) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Lazy, Reads: stm.Invisible, Progress: stm.Blocking, RollsBack: true}
}

func (adapter) NewVar(first stm.Version) *variable { return foreign.NewVar(first) }

// Load and Store never fail: this STM reports conflicts only at commit.
func (adapter) Load(tx *foreign.Tx, v *variable) (stm.Version, error) { return v.Get(tx), nil }

func (adapter) Store(tx *foreign.Tx, v *variable, version stm.Version) error {
	v.Set(tx, version)
	return nil
}

func (adapter) Retry(tx *foreign.Tx) error {
	tx.Retry() // panics
	return nil
}

func (adapter) Select(tx *foreign.Tx, branches ...func(*foreign.Tx) error) error {
	operations := make([]foreign.Operation[error], len(branches))
	for i, branch := range branches {
		operations[i] = branch
	}
	return foreign.Select(operations...)(tx)
}

func (adapter) LoadOutside(v *variable) stm.Version           { return foreign.AtomicGet(v) }
func (adapter) StoreOutside(v *variable, version stm.Version) { foreign.AtomicSet(v, version) }

// dropped carries an attempt's error out through the library's loop.
type dropped struct{ err error }

// Run drops a failed attempt by panicking, because the library offers no other way out. The panic is
// safe, because the library locks no variable before its commit.
func (adapter) Run(_ bool, attempt func(*foreign.Tx) error) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case dropped:
			err = p.err
		default:
			panic(p)
		}
	}()
	return foreign.Atomically(func(tx *foreign.Tx) error {
		if err := attempt(tx); err != nil {
			panic(dropped{err})
		}
		return nil
	})
}
