package stm_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
)

func Example() {
	ctx := context.Background()
	mem, err := stm.Open("tl2", stm.WithManager("greedy"))
	if err != nil {
		log.Fatal(err)
	}

	var counter stm.Var[int]
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			_ = mem.Atomically(ctx, func(tx *stm.Tx) error {
				counter.Set(tx, counter.Get(tx)+1)
				return nil
			})
		})
	}
	wg.Wait()

	var total int
	_ = mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		total = counter.Get(tx)
		return nil
	})
	fmt.Println(total)
	// Output: 100
}

// An error rolls back everything that the body wrote.
func ExampleMemory_Atomically() {
	mem, _ := stm.Open("multiversion")
	from, to := stm.NewVar(50), stm.NewVar(0)
	transfer := func(amount int) (received int, err error) {
		err = mem.Atomically(context.Background(), func(tx *stm.Tx) error {
			*to.Edit(tx) += amount
			if *from.Edit(tx) -= amount; from.Get(tx) < 0 {
				return errors.New("overdrawn")
			}
			received = to.Get(tx)
			return nil
		})
		return received, err
	}
	fmt.Println(transfer(80))
	fmt.Println(transfer(30))
	// Output:
	// 0 overdrawn
	// 30 <nil>
}

type Queue struct{ Jobs []string }

func (q Queue) Clone() Queue { return Queue{slices.Clone(q.Jobs)} }

// A value that holds a slice says how it is cloned, so that Edit's copy is private.
func ExampleCloner() {
	ctx := context.Background()
	mem, _ := stm.Open("tinystm", stm.WithChecks())
	queue := stm.NewVar(Queue{[]string{"build", "test"}})

	_ = mem.Atomically(ctx, func(tx *stm.Tx) error {
		queue.Edit(tx).Jobs[0] = "deploy"
		return errors.New("changed my mind")
	})
	var jobs Queue
	_ = mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		jobs = queue.View(tx).Clone()
		return nil
	})
	fmt.Println(jobs.Jobs)
	// Output: [build test]
}

// Traits depend on the options as well as on the engine.
func ExampleMemory_Traits() {
	for _, manager := range []string{"polka", "greedy"} {
		mem, _ := stm.Open("rstm-eager-visible", stm.WithManager(manager))
		fmt.Println(manager, mem.Traits().Progress, mem.Traits().StarvationFree)
	}
	// Output:
	// polka obstruction-free false
	// greedy blocking true
}
