// This file goes beside engine.go of docs/plugging-in.md. It is that engine, with a pause after each abort.

package main

import (
	"errors"
	"flag"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

func init() {
	stm.Register(stm.Definition{
		Name:    "patient",
		Summary: "seqlock, with a pause after each abort",
		Waits:   true,
		Parameters: func(flags *flag.FlagSet) func(*stm.Definition) error {
			pause := flags.Duration("pause", time.Microsecond, "how long to wait after an abort")
			return func(d *stm.Definition) error {
				if *pause <= 0 {
					return errors.New("pause must be above zero")
				}
				d.New = func(stm.Settings) stm.Engine { return patient{new(engine), *pause} }
				return nil
			}
		},
	})
}

type patient struct {
	*engine
	pause time.Duration
}

func (e patient) NewTransaction(t *stm.Thread) stm.Transaction {
	return &patientTransaction{transaction{engine: e.engine, t: t}, e.pause}
}

type patientTransaction struct {
	transaction
	pause time.Duration
}

func (x *patientTransaction) Begin(readOnly bool) {
	if x.t.Aborts() > 0 {
		x.t.AwaitFor(x.pause, func() bool { return false })
	}
	x.transaction.Begin(readOnly)
}
