// Command ratios measures one table of ratios in docs/performance.md. It runs one
// interleaved sweep into the file that it is given, or resumes it, and prints a
// Markdown table.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "ratios:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if child.Is() {
		return sweep.Serve(ctx, child.Stdin(), os.Stdout)
	}
	tables := map[string][]ratio{"throughput": throughputRatios(), "small": smallRatios(), "paths": pathRatios(), "watching": watchingRatios()}
	if len(os.Args) != 3 || tables[os.Args[1]] == nil {
		return errors.New("usage: ratios throughput|small|paths|watching FILE")
	}
	table := tables[os.Args[1]]
	var spec sweep.Spec
	for _, r := range table {
		spec.Cells = append(append(spec.Cells, r.of), r.against...)
	}
	spec.Count = 10
	plan, err := sweep.NewPlan(spec)
	if err != nil {
		return err
	}
	records, err := plan.Run(ctx, os.Args[2], sweep.Options{
		Command: "make bench",
		Note:    func(line string) { fmt.Fprintln(os.Stderr, line) },
	})
	if err != nil {
		return err
	}
	return tabulate(table, records).WriteMarkdown(os.Stdout, "")
}
