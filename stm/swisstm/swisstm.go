// Package swisstm registers the engine swisstm: SwissTM (Dragojević, Guerraoui
// and Kapałka, 2009), which finds write/write conflicts at the write and
// read/write conflicts at commit. The protocol stands in stm/internal/swiss,
// because the updaters of multiversion follow it too.
package swisstm

import (
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stm/internal/swiss"
	"github.com/stmbench7-go/stmbench7/stm/internal/vlock"
)

func init() {
	stm.Register(stm.Definition{
		Name:           "swisstm",
		Summary:        "write/write conflicts found early, read/write conflicts late, snapshot extension",
		DefaultManager: "two-phase",
		New:            func(s stm.Settings) stm.Engine { return &engine{settings: s} },
	})
}

type engine struct {
	settings stm.Settings
	clock    vlock.Clock
}

func (*engine) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true}
}

func (e *engine) NewTransaction(t *stm.Thread) stm.Transaction {
	return new(swiss.New(t, &e.clock, e.settings))
}
