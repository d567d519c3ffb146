package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
)

func reportCommand() command {
	return command{
		name: "report", operands: "FILE...", summary: "tables and plots from results files",
		help: `
Reads the records of "sweep" or "run --format json" ("-" is standard input), and gives
each cell's median with its 95% interval. Unlike work and unlike machines are kept apart.

  stmbench7 report results.jsonl
  stmbench7 report results.jsonl -o report.html --figures figures`,
		setup: func(flags *pflag.FlagSet) action {
			var o reportOptions
			format := addFormatFlag(flags, "text", "markdown", "csv", "bench", "html")
			flags.StringVarP(&o.output, "output", "o", "", "write to `FILE`, whose extension (.html, .md, .csv, .bench) is the default format")
			flags.StringVar(&o.figures, "figures", "", "also write each plot into `DIR`, as SVG and PDF")
			return func(ctx context.Context, con console, paths []string) error {
				o.format = *format
				if implied, ok := formatOfExtension[strings.ToLower(filepath.Ext(o.output))]; ok && !flags.Changed("format") {
					o.format = implied
				}
				return o.run(ctx, con, paths)
			}
		},
	}
}

var formatOfExtension = map[string]string{".html": "html", ".htm": "html", ".md": "markdown", ".csv": "csv", ".bench": "bench"}

type reportOptions struct{ format, output, figures string }

func (o reportOptions) run(ctx context.Context, con console, paths []string) error {
	if len(paths) == 0 {
		return usagef("missing the results file (see stmbench7 report --help)")
	}
	toFile := o.output != "" && o.output != "-"
	rep, err := loadReport(ctx, con, paths...)
	if err != nil {
		return err
	}
	if o.figures != "" {
		// This comes first, since -o may name a file in the new folder.
		if err := os.MkdirAll(o.figures, 0o777); err != nil {
			return usagef("--figures: %w", err)
		}
	}
	if toFile {
		if err := outfile.Check(o.output); err != nil {
			return usagef("-o: %w", err)
		}
	}
	if o.figures != "" {
		if err := rep.Document().SaveFigures(ctx, o.figures); err != nil {
			return fmt.Errorf("writing the figures: %w", err)
		}
	}
	if !toFile {
		return o.write(ctx, rep, con.out)
	}
	var whole bytes.Buffer
	if err := o.write(ctx, rep, &whole); err != nil {
		return err
	}
	return outfile.Write(o.output, whole.Bytes())
}

func (o reportOptions) write(ctx context.Context, rep *report.Report, w io.Writer) error {
	switch o.format {
	case "markdown":
		return rep.Document().WriteMarkdown(w, o.figureLinks())
	case "csv":
		return rep.WriteCSV(w)
	case "bench":
		return rep.WriteBench(w)
	case "html":
		return rep.WriteHTML(ctx, w)
	}
	return rep.WriteText(w)
}

// figureLinks is the figures' folder as seen from the output's.
func (o reportOptions) figureLinks() string {
	from, err1 := filepath.Abs(filepath.Dir(o.output))
	to, err2 := filepath.Abs(o.figures)
	if link, err := filepath.Rel(from, to); o.figures != "" && err == nil && err1 == nil && err2 == nil {
		return link
	}
	return o.figures
}

// loadReport reads results files, and prints the warnings about them.
func loadReport(ctx context.Context, con console, paths ...string) (*report.Report, error) {
	rep, err := untilInterrupted(ctx, func() (*report.Report, error) { return report.Load(ctx, con.in, paths...) })
	if err != nil {
		return nil, usage(err)
	}
	printWarnings(con, rep.Warnings)
	return rep, nil
}

func printWarnings(con console, warnings []string) {
	for _, w := range warnings {
		fmt.Fprintln(con.err, "stmbench7: warning:", printable(w))
	}
}
