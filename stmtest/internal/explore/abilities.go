package explore

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/program"
)

// onlyOnThreads are the features that need real time, or more goroutines than a machine has.
const onlyOnThreads = program.Crowded | program.Timing

const sleepsUnseen = "the library sleeps in Retry with no call of Points.Sleep, so only check can run a retry that sleeps"

// abilitiesOf leaves out what the explorer cannot do. It starves a transaction through the Memory's retry loop.
func abilitiesOf(mem *stm.Memory) perform.Abilities {
	a := perform.AbilitiesOf(mem)
	a.InMemory &^= onlyOnThreads
	a.Directly &^= onlyOnThreads | program.Starved
	return a
}

// Lack says why the target cannot be explored on the script, or is empty if it can. mem is an opened one of the target.
func (t Target) Lack(mem *stm.Memory, s *Script) string {
	if s.Features.Has(onlyOnThreads) {
		return "crowd and timed need real threads, so only check can run them"
	}
	lack := abilitiesOf(mem).Lack(s.Features)
	if lack == "" && s.Features.Has(program.Sleeping) && !t.sleepsAtPoints() {
		return sleepsUnseen
	}
	return lack
}

// sleepsAtPoints lets one transaction retry on a goroutine of its own, and reports whether it waits at its points.
// A library that sleeps on a channel would stop the machine, which runs one goroutine at a time.
func (t Target) sleepsAtPoints() bool {
	const rounds, patience = 200, 100
	var (
		waits atomic.Int32
		over  atomic.Bool
	)
	wait := func() {
		if waits.Add(1); over.Load() && waits.Load() > 1<<20 {
			runtime.Goexit() // its wake-up was lost, which the scripts will show
		}
		runtime.Gosched()
	}
	mem, err := t.Engine.Open(append(slices.Clip(t.Options), stm.WithSerialPoints(func(any, bool) {}, wait))...)
	if err != nil {
		return false
	}
	f := perform.InLibrary(mem.Library(), 1, runtime.Gosched)
	transact := func(body func(perform.LibraryAttempt)) {
		defer func() { _ = recover() }() // the scripts report it
		_ = f.Run(context.Background(), perform.Call{}, func(at perform.Accessor) error { body(at.(perform.LibraryAttempt)); return nil })
	}
	go transact(func(at perform.LibraryAttempt) {
		if at.Get(0) == 0 && !over.Load() {
			at.Retry(0)
		}
	})
	seen := probe.Within(patience, func() bool { return waits.Load() >= rounds })
	over.Store(true)
	go transact(func(at perform.LibraryAttempt) { at.Edit(0, func(int64) int64 { return 1 }) })
	return seen
}
