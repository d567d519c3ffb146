// Command findings shows each thing that the test kit finds in github.com/anacrolix/stm, with
// that library alone. Its argument is waiter, outside, torn or starved.
package main

import (
	"expvar"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/anacrolix/stm"
)

func main() {
	map[string]func(){"waiter": waiter, "outside": outside, "torn": torn, "starved": starved}[os.Args[1]]()
}

func atomically(body func(*stm.Tx)) { stm.Atomically(stm.VoidOperation(body)) }

// await starts a transaction that retries until ready, and returns once the transaction is asleep.
func await(ended *sync.WaitGroup, ready func(*stm.Tx) bool) {
	counters := expvar.Get("stm").(*expvar.Map)
	waits := func() string { return fmt.Sprint(counters.Get("waits")) }
	before := waits()
	ended.Go(func() {
		defer func() { _ = recover() }()
		atomically(func(tx *stm.Tx) { tx.Assert(ready(tx)) })
	})
	for waits() == before {
		runtime.Gosched()
	}
}

// waiter ends in the runtime's deadlock report. A commit wakes a variable's watchers in no fixed order,
// and blocks at the first watcher that has panicked. So it takes several panicked watchers and several
// sound ones to be sure that a sound one is left asleep.
func waiter() {
	const each = 20
	x := stm.NewVar(0)
	var ended sync.WaitGroup
	for range each {
		gate := stm.NewVar(false)
		await(&ended, func(tx *stm.Tx) bool {
			if x.Get(tx); gate.Get(tx) {
				panic("the body's own panic")
			}
			return false
		})
		stm.AtomicSet(gate, true)
		ended.Wait()
	}
	for range each {
		await(&ended, func(tx *stm.Tx) bool { return x.Get(tx) == 1 })
	}
	fmt.Println("setting x")
	stm.AtomicSet(x, 1)
	ended.Wait()
	fmt.Println("every waiter woke")
}

// outside reads x and then y outside any transaction, while commits keep them equal. It stops when y is
// older than x.
func outside() {
	x, y := stm.NewVar(0), stm.NewVar(0)
	go func() {
		for n := 1; ; n++ {
			atomically(func(tx *stm.Tx) { x.Set(tx, n); y.Set(tx, n) })
		}
	}()
	for {
		if first, second := stm.AtomicGet(x), stm.AtomicGet(y); second < first {
			fmt.Printf("saw x=%d and then y=%d\n", first, second)
			return
		}
	}
}

// torn panics on a state that never existed, and the panic reaches the caller.
func torn() {
	x, y := stm.NewVar(0), stm.NewVar(0)
	atomically(func(tx *stm.Tx) {
		first := x.Get(tx)
		if first == 0 {
			atomically(func(rival *stm.Tx) { x.Set(rival, 1); y.Set(rival, 1) })
		}
		if second := y.Get(tx); second != first {
			panic(fmt.Sprintf("saw x=%d and y=%d", first, second))
		}
	})
}

// starved lets a writer commit in each attempt of a reader, which gets no priority however often it loses.
func starved() {
	const limit = 10_000
	x, attempts := stm.NewVar(0), 0
	atomically(func(tx *stm.Tx) {
		if attempts++; x.Get(tx) < limit {
			stm.AtomicSet(x, attempts)
		}
	})
	fmt.Println("the reader lost", attempts-1, "times, until the writer stopped")
}
