// Command ratios measures the ratios in docs/performance.md. It runs one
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
	if len(os.Args) != 2 {
		return errors.New("usage: ratios FILE")
	}
	var spec sweep.Spec
	for _, r := range ratios() {
		spec.Cells = append(append(spec.Cells, r.of), r.against...)
	}
	spec.Count = 15
	plan, err := sweep.NewPlan(spec)
	if err != nil {
		return err
	}
	records, err := plan.Run(ctx, os.Args[1], sweep.Options{
		Command: "make bench",
		Note:    func(line string) { fmt.Fprintln(os.Stderr, line) },
	})
	if err != nil {
		return err
	}
	return tabulate(ratios(), records).WriteMarkdown(os.Stdout, "")
}
