// Package swisstm registers the engine swisstm: SwissTM (Dragojević, Guerraoui and Kapałka, 2009),
// which finds write/write conflicts at the write and read/write conflicts at commit.
//
// An object has a write lock, taken at the first write, and a read lock, taken only during commit. So
// writers meet early, while readers pass an active writer and validate later. Every transaction extends
// its snapshot when it meets a newer version, even a read-only transaction. The steps and invariants
// are in package [swiss], because the updaters of multiversion follow them too.
//
// Differences from the original:
//
//   - The unit of conflict is an object and not a word, and each object has its own locks.
//   - The two-phase manager measures its backoff in time and not in processor cycles, and spends it as
//     the wait policy says.
package swisstm

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/parts"
	"github.com/stmbench7-go/stmbench7/stm/parts/swiss"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "swisstm",
		Summary:        "write/write conflicts found early, read/write conflicts late, snapshot extension",
		DefaultManager: "two-phase",
		New:            func(stm.Settings) stm.Engine { return new(engine) },
	})
}

type engine struct{ clock parts.Clock }

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	x := new(swiss.New(t, &e.clock))
	t.Identify(x)
	return x
}
