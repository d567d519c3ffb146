package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/experiment"
	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A plannedSweep is a sweep's command line and its experiment file, checked. Without a file, it is an empty one's.
type plannedSweep struct {
	*sweepFlags
	// given are the command line's settings, which win over a matrix's, as those do over the top's.
	given   []experiment.Setting
	file    *experiment.File
	plan    *sweep.Plan
	notes   []string
	outputs []plannedOutput
}

// A plannedOutput is a figure or a table of an experiment file.
type plannedOutput struct {
	*reportFlags
	kind  experiment.Kind
	place experiment.Place
}

// planSweep takes arguments that flags has parsed once already.
func planSweep(ctx context.Context, flags *pflag.FlagSet, args []string) (e *plannedSweep, err error) {
	e = &plannedSweep{file: new(experiment.File)}
	err = flags.ParseAll(args, func(f *pflag.Flag, text string) error {
		if f.Name != "help" { // only --help=false gets this far
			e.give(f, text)
		}
		return nil
	})
	if path := flags.Lookup("plan").Value.String(); err == nil && path != "" {
		e.file, err = experiment.Read(path)
	}
	if err != nil {
		return nil, err
	}
	if err := e.planMatrices(ctx); err != nil {
		return nil, err
	}
	return e, e.planOutputs()
}

// forOutputs reports whether a setting at the top of the file is for all its figures and tables, and not for the sweep.
func forOutputs(s experiment.Setting) bool { return s.Name == "label" || s.Name == "style" }

func (e *plannedSweep) planMatrices(ctx context.Context) error {
	top, matrices := e.file.Top, e.file.Sections[experiment.Matrix]
	top.Settings = slices.DeleteFunc(slices.Clone(top.Settings), forOutputs)
	if matrices == nil {
		matrices = []experiment.Section{{Place: top.Place}}
	}
	if i := slices.IndexFunc(top.Settings, func(s experiment.Setting) bool { return s.Name == "plan" }); i >= 0 {
		return top.Settings[i].Blame(errors.New("an experiment file cannot name another"))
	}
	var planner sweep.Planner
	for _, section := range matrices {
		flags := pflag.NewFlagSet("sweep", pflag.ContinueOnError)
		e.sweepFlags = addSweepFlags(flags)
		if i := slices.IndexFunc(section.Settings, func(s experiment.Setting) bool { return flags.Lookup(s.Name) != nil }); i >= 0 {
			return section.Settings[i].Blame(fmt.Errorf("%s is for the whole sweep: put it at the top of the file", section.Settings[i].Name))
		}
		matrix := addMatrixFlags(flags)
		if err := apply(flags, over(e.given, over(section.Settings, top.Settings))); err != nil {
			return err
		}
		if err := e.refuse(); err != nil {
			return err
		}
		if err := matrix.settle(); err != nil {
			return section.Blame(err)
		}
		matrix.Preheat, matrix.Cooldown = e.preheat, e.cooldown
		for _, s := range notReplaced(section.Settings, e.given) {
			matrix.Own = append(matrix.Own, s.Name)
		}
		if err := cmp.Or(ctx.Err(), section.Blame(planner.Add(matrix.Matrix))); err != nil {
			return err
		}
	}
	plan, err := planner.Plan(ctx)
	if e.plan, e.notes = plan, planner.Notes; err == nil {
		err = e.checkRenewals()
	}
	if bad, ok := errors.AsType[sweep.SpecError](err); ok {
		return matrices[bad.Index].Blame(err)
	}
	return top.Blame(err)
}

// checkRenewals refuses to renew an engine that the plan would not run.
func (e *plannedSweep) checkRenewals() error {
	for _, engine := range e.options.Renew {
		if !slices.ContainsFunc(e.plan.Cells(), func(c sweep.Cell) bool { return c.Config.STM == engine }) {
			return fmt.Errorf("--renew names %s, which no cell of the plan runs", engine)
		}
	}
	return nil
}

func (e *plannedSweep) planOutputs() error {
	shared := slices.DeleteFunc(slices.Clone(e.file.Top.Settings), func(s experiment.Setting) bool { return !forOutputs(s) })
	if len(shared) > 0 && len(e.file.Sections[experiment.Figure])+len(e.file.Sections[experiment.Table]) == 0 {
		return shared[0].Blame(fmt.Errorf("%s is for figures and tables, and the file has none", shared[0].Name))
	}
	for _, kind := range []experiment.Kind{experiment.Figure, experiment.Table} {
		for _, section := range e.file.Sections[kind] {
			flags := pflag.NewFlagSet("report", pflag.ContinueOnError)
			o := plannedOutput{addReportFlags(flags), kind, section.Place}
			o.view.MergeBuilds = e.options.Extend
			err := apply(flags, shared)
			flags.Lookup("style").Changed = false // a table may ignore the shared styles
			if err = cmp.Or(err, apply(flags, section.Settings)); err != nil {
				return err
			}
			err = o.settle()
			switch {
			case !o.toFile():
				err = fmt.Errorf("a %s needs an output, the file to write", kind)
			case o.oneFigure() != (kind == experiment.Figure):
				err = errors.New("a figure's output ends in .pdf or .svg, and a table's in .tex, .csv, .md, .html or .txt")
			}
			if err != nil {
				return section.Blame(err)
			}
			e.outputs = append(e.outputs, o)
		}
	}
	return nil
}

// files returns all that the sweep reads and writes, given its results file, its page and a report for each output.
func (e *plannedSweep) files(con console, path, page string, reports []*report.Report) outfile.Uses {
	uses := slices.Concat(con.files(true), outfile.Input("--plan", e.planFile), e.plan.Files(path), outfile.Output("the sweep's report", page))
	for i, o := range e.outputs {
		if name := fmt.Sprintf("the %s at %v", o.kind, o.place); reports[i] != nil {
			uses = append(uses, o.files(name, "the folder for "+name, reports[i])...)
		}
	}
	return uses
}

// blankReports finds before any work what would keep a figure or table from being made after it.
func (e *plannedSweep) blankReports(earlier []record.Record) (reports []*report.Report, _ error) {
	if e.outputs == nil {
		return nil, nil
	}
	records := append(slices.Clone(earlier), e.plan.Blanks(earlier, e.options)...)
	for _, o := range e.outputs {
		rep, err := o.view.New(records)
		if err == nil && o.oneFigure() {
			err = rep.CheckFigure()
		}
		if err != nil {
			return nil, o.place.Blame(err)
		}
		reports = append(reports, rep)
	}
	return reports, nil
}

// asFile returns the experiment with the command line's settings written into it.
func (e *plannedSweep) asFile() *experiment.File {
	for i, matrix := range e.file.Sections[experiment.Matrix] {
		e.file.Sections[experiment.Matrix][i].Settings = notReplaced(matrix.Settings, e.given)
	}
	top := over(e.given, e.file.Top.Settings)
	top = slices.DeleteFunc(top, func(s experiment.Setting) bool { return s.Name == "plan" || s.Name == "dry-run" || s.Name == "format" })
	if len(top) == 0 && len(e.file.Sections) == 0 { // an empty file is refused
		top = []experiment.Setting{{Name: "count", Values: []string{strconv.Itoa(sweep.DefaultCount)}}}
	}
	e.file.Top.Settings = top
	return e.file
}
