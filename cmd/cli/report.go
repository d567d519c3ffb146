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

	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/results"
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
	if holdsResults(o.output) {
		return usagef("-o %s would overwrite a results file", o.output)
	}
	rep, err := loadReport(ctx, con, paths...)
	if err != nil {
		return err
	}
	if o.figures != "" {
		if err := rep.Document().SaveFigures(ctx, o.figures); err != nil {
			return usagef("writing the figures: %w", err)
		}
	}
	if o.output == "" || o.output == "-" {
		return o.write(ctx, rep, con.out)
	}
	// An interrupted report leaves the last one as it was.
	var whole bytes.Buffer
	if err := o.write(ctx, rep, &whole); err != nil {
		return err
	}
	return usage(os.WriteFile(o.output, whole.Bytes(), 0o666))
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

// holdsResults reports whether path is a file that starts with a record.
func holdsResults(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return results.Recognize(f)
}

// loadReport reads results files, and prints the warnings about them.
func loadReport(ctx context.Context, con console, paths ...string) (*report.Report, error) {
	rep, err := report.Load(ctx, con.in, paths...)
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
