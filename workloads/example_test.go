package workloads_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func ExampleRun() {
	rec, err := workloads.Run(context.Background(), workloads.Config{
		STM: "tl2", Threads: 4, Workload: workloads.ReadWrite, Size: oo7.Tiny, Ops: 500, SeqReplay: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rec.Status, rec.Verified, rec.Commits)
	// Output: ok replay 500
}
