// Package swisstm registers the engine swisstm: SwissTM (Dragojević, Guerraoui
// and Kapałka, 2009), which finds write/write conflicts at the write and
// read/write conflicts at commit. The protocol stands in stm/parts/swiss,
// because the updaters of multiversion follow it too.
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
