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

// abilitiesOf returns the engine's abilities, less what the explorer cannot do. The explorer starves a
// transaction through the Memory's retry loop, so it cannot starve one that runs directly on a library.
func abilitiesOf(mem *stm.Memory) perform.Abilities {
	a := perform.AbilitiesOf(mem)
	a.InMemory &^= onlyOnThreads
	a.Directly &^= onlyOnThreads | program.Starved
	return a
}

// Lack says why the script cannot be explored on the target, or returns "" if it can. mem is a Memory of the
// target's engine.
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

// sleepsAtPoints reports whether the library calls its points while a transaction sleeps in Retry. A library
// that sleeps on a channel instead would stop the machine, which runs one goroutine at a time. So the trial
// transaction runs on an ordinary goroutine, outside the machine.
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
