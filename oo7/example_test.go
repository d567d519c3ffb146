package oo7_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stm/all"
)

func Example() {
	ctx := context.Background()
	mem, err := stm.Open("tl2")
	if err != nil {
		log.Fatal(err)
	}
	structure, err := oo7.Build(ctx, mem, oo7.Config{Size: oo7.Tiny, Seed: 3})
	if err != nil {
		log.Fatal(err)
	}
	result, err := structure.NewWorker().Do(ctx, oo7.T3b, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result, "redates; damage:", structure.Check(ctx))
	// Output: 2430 redates; damage: <nil>
}
