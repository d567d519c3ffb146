// Command mutants tests the test kit. It builds stmbench7 with one fault at a time laid over
// the source, and reports which of check, explore and crash catches it, with no flag but the
// engine. It fails if one survives. Run it from the module's root.
//
// A mutant is built with go build -overlay, so the source never changes. An undecided result
// is no catch, and a catch counts only if the unchanged build passes the same check.
//
//	make mutants                              # every mutant
//	make mutants MUTANTS="-only tl2"          # those whose names match
//	make mutants MUTANTS="-faults -times 10"  # every seeded fault, ten times in a row
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strconv"

	"github.com/stmbench7-go/stmbench7/stm"
	_ "github.com/stmbench7-go/stmbench7/stmtest/faulty"
)

func main() {
	var (
		only   = flag.String("only", "", "try only those whose names match this regular expression")
		sample = flag.Int("sample", 0, "try only so many, evenly spaced")
		turn   = flag.String("turn", "0", "which sample to take: a hexadecimal number, such as the start of a commit's hash")
		times  = flag.Int("times", 1, "how many runs in a row must catch each")
		faults = flag.Bool("faults", false, "try the seeded faults in place of the mutants")
	)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	all := mutants()
	if *faults {
		all = seededFaults()
	}
	chosen, err := choose(all, *only, *sample, *turn)
	if err == nil {
		err = tryAll(ctx, chosen, max(*times, 1))
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

// seededFaults returns them as mutants that change no file.
func seededFaults() (all []mutant) {
	for _, d := range stm.Engines() {
		if d.Hidden {
			all = append(all, mutant{name: d.Name, engine: d.Name})
		}
	}
	return all
}

func choose(all []mutant, only string, sample int, turn string) (chosen []mutant, err error) {
	first, err := strconv.ParseUint(turn, 16, 64)
	if err != nil {
		return nil, fmt.Errorf("-turn: %w", err)
	}
	pattern, err := regexp.Compile(only)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(m mutant) bool { return !pattern.MatchString(m.name) })
	if len(all) == 0 {
		return nil, fmt.Errorf("no name matches %q", only)
	}
	if sample <= 0 || sample >= len(all) {
		return all, nil
	}
	for i := range sample {
		chosen = append(chosen, all[(int(first%uint64(len(all)))+i*len(all)/sample)%len(all)])
	}
	return chosen, nil
}

func tryAll(ctx context.Context, all []mutant, times int) error {
	dir, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	sound, err := mutant{name: "sound"}.build(ctx, dir)
	if err != nil {
		return err
	}
	var survivors []error
	for _, m := range all {
		h, err := m.hunt(ctx, dir, sound, times)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Printf("%-36s %2d of %d  %s\n", m.name, h.caught, times, h)
		if h.caught < times {
			survivors = append(survivors, fmt.Errorf("%s survived %d of %d runs", m.name, times-h.caught, times))
		}
	}
	fmt.Printf("%d of %d caught every time\n", len(all)-len(survivors), len(all))
	return errors.Join(survivors...)
}
