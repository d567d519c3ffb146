package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
)

func compareCommand() command {
	return command{
		name: "compare", operands: "OLD NEW", summary: "a regression gate on two results files",
		help: `
Shows the change in each cell's median throughput, with its significance: by the
Mann-Whitney U test, and seed for seed. The exit status is 1 if a cell is significantly
slower by more than the threshold, or now fails. It warns when the work or the machine differs.

  stmbench7 compare old.jsonl new.jsonl --threshold 5%`,
		setup: func(flags *pflag.FlagSet) action {
			gate := report.Gate{Threshold: 0.05}
			flags.Var(thresholdValue(&gate.Threshold), "threshold", "how much of its throughput a cell may lose")
			flags.BoolVar(&gate.Strict, "strict", false, "also give exit status 1 if a cell is undecided: too few samples, skewed, disturbed, or missing from NEW")
			format := addFormatFlag(flags, "text", "markdown")
			return func(ctx context.Context, con console, paths []string) error {
				if len(paths) != 2 {
					return usagef("want two results files, the old and the new (see stmbench7 compare --help)")
				}
				return compareFiles(ctx, con, paths[0], paths[1], gate, *format)
			}
		},
	}
}

// thresholdValue takes a percentage that may be zero. It refuses to guess whether
// 0.05 means 5% or 0.05%.
func thresholdValue(to *float64) pflag.Value {
	return value[float64]{
		to: to, kind: "PERCENT", show: func(float64) string { return percentValue(to).String() },
		parse: func(text string) (float64, error) {
			number, signed := strings.CutSuffix(text, "%")
			f, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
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

func compareFiles(ctx context.Context, con console, oldPath, newPath string, gate report.Gate, format string) error {
	before, err := loadReport(ctx, con, oldPath)
	if err != nil {
		return err
	}
	after, err := loadReport(ctx, con, newPath)
	if err != nil {
		return err
	}
	c, err := report.Compare(before, after, gate)
	printWarnings(con, c.Warnings)
	switch {
	case err != nil:
		return usage(err)
	case format == "markdown":
		err = c.Document().WriteMarkdown(con.out, "")
	default:
		err = c.Document().WriteText(con.out)
	}
	if err == nil && c.Failed() {
		return errFailed
	}
	return err
}
