package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

func compareCommand() command {
	return command{
		name: "compare", operands: "OLD NEW | FILE", summary: "a regression gate on two results files, or two engines",
		help: `
Shows the change in each cell's throughput, and in each rate that is reported apart, with its
95% interval. A cell passes only if the intervals rule out a loss beyond the threshold. An
undecided cell says what is ruled out, and about how many trials would decide it.
The exit status is 1 if a cell is slower by more than the threshold, now fails, or is undecided.
With --baseline and --stm, those two engines are the old and the new, and one file is enough.

  stmbench7 compare old.jsonl new.jsonl --threshold 5%
  stmbench7 compare results.jsonl --baseline tl2 --stm tinystm/greedy`,
		setup: func(flags *pflag.FlagSet) action {
			f := &compareFlags{gate: report.Gate{Threshold: 0.05}}
			flags.Var(thresholdValue(&f.gate.Threshold), "threshold", "how much a cell may lose of its throughput, or of a rate that is reported apart")
			flags.BoolVar(&f.gate.Strict, "strict", true, "give exit status 1 if a cell is undecided or missing from NEW; --strict=false lets those through")
			flags.Var(nameValue(&f.baseline), "baseline", "the engine to compare with, as a report names it; NAME@N is that of the file's Nth build")
			flags.Var(nameValue(&f.engine), "stm", "the engine to judge against --baseline")
			f.format = addFormatFlag(flags, "text", "markdown")
			return f.run
		},
	}
}

type compareFlags struct {
	gate             report.Gate
	baseline, engine string
	format           *string
}

// thresholdValue takes a percentage that may be zero. It refuses to guess whether
// 0.05 means 5% or 0.05%.
func thresholdValue(to *float64) pflag.Value {
	return value[float64]{
		to: to, kind: "PERCENT", show: func(f float64) string { return fmt.Sprintf("%.4g%%", 100*f) },
		parse: func(text string) (float64, error) {
			number, signed := strings.CutSuffix(text, "%")
			f, err := param.ParseFloat(strings.TrimSpace(number))
			switch {
			case err != nil || !(f >= 0 && f < 100):
				return 0, errors.New("want a percentage from 0 to under 100, such as 5%")
			case !signed && f > 0 && f < 1:
				return 0, errors.New("write it with a percent sign, such as 5% or 0.5%")
			}
			return f / 100, nil
		},
	}
}

func (f *compareFlags) run(ctx context.Context, con console, paths []string) error {
	engines := f.baseline != ""
	switch {
	case engines != (f.engine != ""):
		return usagef("--baseline and --stm go together: they name the two engines to compare")
	case len(paths) != 2 && (len(paths) != 1 || !engines):
		return usagef("want two results files, the old and the new, or one with --baseline and --stm (see stmbench7 compare --help)")
	}
	var reports []*report.Report
	for _, path := range paths {
		rep, err := loadReport(ctx, con, report.View{Selection: table.Selection{MergeBuilds: engines}}, path)
		if err != nil {
			return err
		}
		reports = append(reports, rep)
	}
	var (
		c   *report.Comparison
		err error
	)
	if before, after := reports[0], reports[len(reports)-1]; engines {
		c, err = report.CompareEngines(before, after, f.baseline, f.engine, f.gate)
	} else {
		c, err = report.Compare(before, after, f.gate)
	}
	printWarnings(con, c.Warnings)
	switch {
	case err != nil:
		return usage(err)
	case *f.format == "markdown":
		err = c.Document().WriteMarkdown(con.out, "")
	default:
		err = c.Document().WriteText(con.out)
	}
	if err == nil && c.Failed() {
		return errFailed
	}
	return err
}
