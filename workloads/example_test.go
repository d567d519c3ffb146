package workloads_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func ExampleRun() {
	rec, err := workloads.Run(context.Background(), workloads.Config{
		STM: "tl2", Threads: 4, Workload: record.ReadWrite, Params: map[string]string{"size": "tiny"}, Ops: 500, SeqReplay: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rec.Status, rec.Verified, rec.Commits)
	// Output: ok replay 500
}
