package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
)

func reportCommand() command {
	return command{
		name: "report", operands: "FILE...", summary: "tables and figures from results files",
		help: `
Reads the records of "sweep" or "run --format json" ("-" is standard input), and gives
each cell's median with its 95% interval. Unlike settings and unlike machines are kept apart.
As PDF or SVG it is one figure, with a panel for each mix.

  stmbench7 report results.jsonl
  stmbench7 report results.jsonl -o report.html --figures figures
  stmbench7 report results.jsonl -o throughput.pdf --width column --stm tl2,coarse --label coarse=Lock
  stmbench7 report results.jsonl -o speedup.tex --y speedup --baseline coarse`,
		setup: func(flags *pflag.FlagSet) action { return addReportFlags(flags).run },
	}
}

func (f *reportFlags) run(ctx context.Context, con console, paths []string) error {
	if len(paths) == 0 {
		return usagef("missing the results file (see stmbench7 report --help)")
	}
	if err := f.settle(); err != nil {
		return usage(err)
	}
	rep, err := loadReport(ctx, con, f.view, paths...)
	if err != nil {
		return err
	}
	uses := con.files(!f.toFile())
	for _, path := range paths {
		uses = append(uses, con.operand("the results file", path)...)
	}
	if err := append(uses, f.files("-o", "--figures", rep)...).Prepare(); err != nil {
		return usage(err)
	}
	return f.save(ctx, con, rep)
}

// files returns those that save writes, under the given names for the output and for the figures' folder.
func (f *reportFlags) files(output, figures string, rep *report.Report) (uses outfile.Uses) {
	if f.toFile() {
		uses = outfile.Output(output, f.output)
	}
	if f.figures != "" {
		uses = slices.Concat(uses, outfile.Folder(figures, f.figures), outfile.Output("a figure in "+figures, rep.Document().FigureFiles(f.figures)...))
	}
	return uses
}

// save writes the report and its figures to where the flags say.
func (f *reportFlags) save(ctx context.Context, con console, rep *report.Report) error {
	if f.figures != "" {
		if err := rep.Document().SaveFigures(ctx, f.figures); err != nil {
			return fmt.Errorf("writing the figures: %w", err)
		}
	}
	if !f.toFile() {
		return f.write(ctx, rep, con.out)
	}
	var whole bytes.Buffer
	if err := f.write(ctx, rep, &whole); err != nil {
		return err
	}
	err := outfile.Write(f.output, whole.Bytes())
	if err == nil && f.unknownExtension {
		fmt.Fprintf(con.err, "stmbench7: wrote %s as plain text, since its extension names no format; --format chooses one\n", printable(f.output))
	}
	return err
}

func (f *reportFlags) write(ctx context.Context, rep *report.Report, w io.Writer) error {
	switch *f.format {
	case "markdown":
		return rep.WriteMarkdown(w, f.figureLinks())
	case "csv":
		return rep.WriteCSV(w)
	case "trials":
		return rep.WriteTrials(w)
	case "bench":
		return rep.WriteBench(w)
	case "html":
		return rep.WriteHTML(ctx, w)
	case "text":
		return rep.WriteText(w)
	}
	content, err := f.forPrint(rep)
	if err != nil {
		return usage(err)
	}
	_, err = w.Write(content)
	return err
}

// forPrint makes the one figure or the LaTeX tables. The view may ask for one that the results cannot give.
func (f *reportFlags) forPrint(rep *report.Report) ([]byte, error) {
	if !f.oneFigure() {
		tables, err := rep.LaTeX()
		return []byte(tables), err
	}
	figure, err := rep.Figure()
	switch {
	case err != nil:
		return nil, err
	case *f.format == "svg":
		return figure.SVG(), nil
	}
	return figure.PDF()
}

// figureLinks is the figures' folder as seen from the output's.
func (f *reportFlags) figureLinks() string {
	from, err1 := filepath.Abs(filepath.Dir(f.output))
	to, err2 := filepath.Abs(f.figures)
	if link, err := filepath.Rel(from, to); f.figures != "" && err == nil && err1 == nil && err2 == nil {
		return link
	}
	return f.figures
}

// loadReport reads results files, and prints the warnings about them.
func loadReport(ctx context.Context, con console, view report.View, paths ...string) (*report.Report, error) {
	rep, err := untilInterrupted(ctx, func() (*report.Report, error) { return view.Load(ctx, con.in, paths...) })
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
