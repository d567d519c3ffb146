package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/internal/param"
)

// reportFlags are also the keys of an experiment file's figures and tables.
type reportFlags struct {
	set             *pflag.FlagSet
	view            report.View
	format          *string
	output, figures string
	// unknownExtension says that the output is text for want of any other choice.
	unknownExtension bool
}

func addReportFlags(flags *pflag.FlagSet) *reportFlags {
	f := &reportFlags{set: flags, view: report.View{Selection: table.Selection{Labels: map[string]string{}, Styles: map[string]plots.Custom{}, Where: map[string][]string{}}}}
	v := &f.view
	f.format = addFormatFlag(flags, "text", "markdown", "csv", "trials", "bench", "html", "latex", "pdf", "svg")
	flags.StringVarP(&f.output, "output", "o", "", "write to `FILE`, whose extension (.html, .md, .csv, .bench, .tex, .pdf, .svg) is the default format")
	flags.StringVar(&f.figures, "figures", "", "also write every figure into `DIR`, as SVG and PDF")
	flags.BoolVar(&v.MergeBuilds, "merge-builds", false, "put the builds of one machine in one table")
	flags.Var(nameValue(&v.Baseline), "baseline", "give speed-ups over this engine, or over the sequential none (default: the best lock)")
	flags.Var(listValue(&v.Engines, param.ParseName), "stm", "show only these engines, in this order")
	flags.Var(byEngine[string]{v.Labels, "TEXT", "tl2=TL2", param.ParseName}, "label", "what to call an engine, such as tl2/greedy=TL2; repeat it for each")
	flags.Var(byEngine[plots.Custom]{v.Styles, "WORDS", "tl2=navy,square,dashed", plots.ParseCustom}, "style", "how to draw an engine, with any of: "+plots.CustomWords())
	flags.Var(param.Lists(v.Where), "where", "show only the cells with these settings, such as workload=r,rw or threads=8")
	flags.Var(nameValue(&v.X), "x", "what runs across figures and LaTeX tables: read-percent, or any setting, or a parameter of the benchmark, the engine or its manager (default threads)")
	flags.Var(nameValue(&v.Y), "y", "what a PDF, SVG or LaTeX file shows: "+strings.Join(report.Quantities(), ", ")+" or apart:CATEGORY (default throughput, or a job's time)")
	flags.Var(choiceValue(&v.Scale, "linear", "log"), "scale", "linear or log, in all panels (default: log if any panel spans a factor of 50)")
	flags.Var(value[plots.Width]{to: &v.Width, kind: "LENGTH", parse: plots.ParseWidth}, "width", "of figures: column, page, or a length such as 84mm (default page)")
	flags.StringVar(&v.Title, "title", "", "the `TEXT` above the page, figure or LaTeX table")
	flags.StringVar(&v.XLabel, "x-label", "", "the `TEXT` that names the x axis")
	flags.StringVar(&v.YLabel, "y-label", "", "the `TEXT` that names the quantity of --y")
	return f
}

var formatOfExtension = map[string]string{
	".txt": "text", ".html": "html", ".htm": "html", ".md": "markdown", ".csv": "csv", ".bench": "bench", ".tex": "latex", ".pdf": "pdf", ".svg": "svg",
}

func (f *reportFlags) toFile() bool    { return f.output != "" && f.output != "-" }
func (f *reportFlags) oneFigure() bool { return *f.format == "pdf" || *f.format == "svg" }

// settle chooses the format, and refuses the flags that it has no use for.
func (f *reportFlags) settle() error {
	if f.toFile() && !f.set.Changed("format") {
		implied, known := formatOfExtension[strings.ToLower(filepath.Ext(f.output))]
		*f.format, f.unknownExtension = cmp.Or(implied, *f.format), !known
	}
	latex, draws := *f.format == "latex", f.oneFigure() || *f.format == "html" || f.figures != ""
	for _, flag := range []struct {
		name string
		used bool
	}{
		{"x", draws || latex}, {"x-label", draws || latex}, {"y", f.oneFigure() || latex}, {"y-label", f.oneFigure() || latex},
		{"scale", draws}, {"width", draws}, {"style", draws}, {"title", f.oneFigure() || latex || *f.format == "html" || *f.format == "markdown"},
	} {
		if f.set.Changed(flag.name) && !flag.used {
			return fmt.Errorf("--%s does not apply to the format %s", flag.name, *f.format)
		}
	}
	return nil
}

// byEngine is a flag that gives engines a value each, as --label does.
type byEngine[V any] struct {
	values        map[string]V
	kind, example string
	parse         func(string) (V, error)
}

func (f byEngine[V]) Type() string { return "ENGINE=" + f.kind }
func (byEngine[V]) String() string { return "" }

// engineAndValue allows for a manager's parameters in the name, as in tl2/polka:max-wait=1ms=Patient.
var engineAndValue = regexp.MustCompile(`^([^=:]+(?::[^=:]+=[^=:]+)*)=(.*\S.*)$`)

func (f byEngine[V]) Set(text string) (err error) {
	parts := engineAndValue.FindStringSubmatch(text)
	if parts == nil {
		return fmt.Errorf("want %s, such as %s", f.Type(), f.example)
	}
	f.values[strings.TrimSpace(parts[1])], err = f.parse(strings.TrimSpace(parts[2]))
	return err
}
