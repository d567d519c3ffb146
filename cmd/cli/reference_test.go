package cli

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/report"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/contention"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

var writeReference = flag.Bool("reference", false, "write docs/reference.md from the declarations")

const referenceHead = `# Reference

` + "`make reference`" + ` writes this page from the declarations in the source.

[Flags](#flags) · [Parameters](#parameters) · [Metrics](#metrics) · [Cell flags](#cell-flags) · [Record fields](#record-fields)
`

// TestTheReferenceIsUpToDate is not parallel, since other tests register engines.
func TestTheReferenceIsUpToDate(t *testing.T) {
	const path = "../../docs/reference.md"
	p := &referencePage{t: t}
	p.WriteString(referenceHead)
	p.addFlags()
	p.addParameters()
	p.addMetrics()
	p.addRecord()
	if *writeReference {
		require.NoError(t, os.WriteFile(path, []byte(p.String()), 0o666))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, p.String(), strings.ReplaceAll(string(page), "\r\n", "\n"), "run make reference")
}

type referencePage struct {
	strings.Builder
	t *testing.T
}

func (p *referencePage) block(format string, args ...any) { fmt.Fprintf(p, "\n"+format+"\n", args...) }

func (p *referencePage) list(items []string) {
	if len(items) > 0 {
		p.block("- %s", strings.Join(items, "\n- "))
	}
}

func code(names ...string) string { return "`" + strings.Join(names, "`, `") + "`" }

// addFlags describes a flag under the first command that has it with that meaning.
func (p *referencePage) addFlags() {
	p.block("## Flags")
	described := map[[2]string]string{} // the command that has a flag with this name and usage
	for _, c := range shownCommands() {
		flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
		flags.SortFlags = false
		c.setup(flags)
		var items []string
		shared := map[string][]string{}
		flags.VisitAll(func(f *pflag.Flag) {
			kind, usage := pflag.UnquoteUsage(f)
			name, key := strings.TrimSpace("--"+f.Name+" "+kind), [2]string{f.Name, strings.TrimSuffix(usage, "; or all")}
			switch first := described[key]; {
			case f.Hidden:
			case first != "" && kind == "LIST":
				shared[first] = append(shared[first], name)
			case first != "":
				shared[first] = append(shared[first], "--"+f.Name)
			default:
				if !slices.Contains([]string{"", "0", "0s", "false"}, f.DefValue) {
					usage += " (default " + f.DefValue + ")"
				}
				names := code(name)
				if f.Shorthand != "" {
					names = code("-"+f.Shorthand, name)
				}
				items, described[key] = append(items, names+": "+usage), c.name
			}
		})
		for _, first := range table.SortedKeys(shared) {
			items = append(items, "As for "+code(first)+": "+code(shared[first]...))
		}
		if items != nil {
			p.block("### %s", c.name)
			p.list(items)
		}
	}
}

// A parameterOwner is an engine, a manager or a benchmark.
type parameterOwner struct {
	name     string
	declared param.Declarations
}

func (p *referencePage) addParameters() {
	var engines, managers, benchmarks []parameterOwner
	for _, d := range stm.Engines() {
		if !d.Hidden {
			engines = append(engines, parameterOwner{d.Name, param.Declared(d.Parameters)})
		}
	}
	for _, d := range contention.Managers() {
		managers = append(managers, parameterOwner{d.Name, param.Declared(d.Parameters)})
	}
	for _, d := range workloads.Definitions() {
		benchmarks = append(benchmarks, parameterOwner{string(d.Name), param.Declared(d.Parameters)})
	}
	p.block("## Parameters")
	p.block("Each is shown with its default. Every engine also has [`inline`](engines.md#inlined-accesses).")
	for i, owners := range [][]parameterOwner{engines, managers, benchmarks} {
		owners = slices.DeleteFunc(owners, func(o parameterOwner) bool { return len(o.declared) == 0 })
		var items []string
		for _, alike := range table.Groups(owners, func(o parameterOwner) string { return fmt.Sprint(o.declared) }) {
			var names []string
			for _, o := range alike {
				names = append(names, o.name)
			}
			item := code(names...)
			for _, d := range alike[0].declared {
				item += "\n  - " + code(strings.TrimSuffix(d.Name+"="+d.Default, "=")) + ": " + d.Summary
			}
			items = append(items, item)
		}
		p.block("### Of %s", [...]string{"engines", "managers", "benchmarks"}[i])
		p.list(items)
	}
}

func (p *referencePage) addMetrics() {
	var items, metrics []string
	for _, m := range table.Metrics {
		require.NotEmpty(p.t, m.Caption, m.Column)
		names := code(m.Column)
		if m.Name != "" {
			names += " (" + code(m.Name) + ")"
		}
		items, metrics = append(items, names+": "+m.Caption), append(metrics, m.Column)
	}
	p.block("## Metrics")
	p.block("Each is a CSV column. The name in brackets is for `--y`.")
	p.list(items)

	rep, err := report.View{}.New([]record.Record{workloads.NewRecord(record.Config{})})
	require.NoError(p.t, err)
	var cells, trials strings.Builder
	require.NoError(p.t, cmp.Or(rep.WriteCSV(&cells), rep.WriteTrials(&trials)))
	columns := func(file *strings.Builder) []string {
		header, _, _ := strings.Cut(file.String(), "\n")
		return slices.DeleteFunc(strings.Split(header, ","), func(name string) bool { return slices.Contains(metrics, name) })
	}
	among := func(a, b []string, in bool) string {
		return code(slices.DeleteFunc(slices.Clone(a), func(name string) bool { return slices.Contains(b, name) != in })...)
	}
	ofCells, ofTrials := columns(&cells), columns(&trials)
	p.block("These are the [other CSV columns](results.md#csv):")
	p.list([]string{"In both files: " + among(ofCells, ofTrials, true), "For cells: " + among(ofCells, ofTrials, false), "For trials: " + among(ofTrials, ofCells, false)})

	items = nil
	for _, f := range table.Flags {
		items = append(items, code(f.Word)+": "+f.Meaning)
	}
	p.block("## Cell flags")
	p.list(items)
}

// lineComments returns the comment at the end of each field's line in package record, by TYPE.FIELD.
// It also returns the values of Failure, each with its comment.
func lineComments(t *testing.T) (fields map[string]string, failures []string) {
	paths, err := filepath.Glob("../../workloads/record/*.go")
	require.NoError(t, err)
	fields = map[string]string{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			switch spec := node.(type) {
			case *ast.TypeSpec:
				if s, ok := spec.Type.(*ast.StructType); ok {
					for _, f := range s.Fields.List {
						for _, name := range f.Names {
							fields[spec.Name.Name+"."+name.Name] = strings.TrimSpace(f.Comment.Text())
						}
					}
				}
			case *ast.ValueSpec:
				if kind, ok := spec.Type.(*ast.Ident); ok && kind.Name == "Failure" {
					failures = append(failures, code(strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))+": "+strings.TrimSpace(spec.Comment.Text()))
				}
			}
		}
	}
	return fields, failures
}

// addRecord describes each field by the comment on its line. A field with none shares that of the next field.
func (p *referencePage) addRecord() {
	comments, failures := lineComments(p.t)
	seen := map[reflect.Type]bool{}
	var describe func(typ reflect.Type, indent string) string
	describe = func(typ reflect.Type, indent string) (text string) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct || seen[typ] {
			return ""
		}
		seen[typ] = true
		var names []string
		for f := range typ.Fields() {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if f.Anonymous {
				require.True(p.t, seen[f.Type], "%v must be described before it is embedded", f.Type)
				for inner := range f.Type.Fields() {
					name, _, _ = strings.Cut(inner.Tag.Get("json"), ",")
					names = append(names, name)
				}
				text, names = text+indent+"- "+code(names...)+": as above\n", nil
			} else if names = append(names, name); comments[typ.Name()+"."+f.Name] != "" {
				text, names = text+indent+"- "+code(names...)+": "+comments[typ.Name()+"."+f.Name]+"\n"+describe(f.Type, indent+"  "), nil
			}
		}
		require.Empty(p.t, names, "the last fields of %v need a comment", typ)
		return text
	}
	p.block("## Record fields")
	p.block("A name's suffix gives its unit. A field that does not apply is empty or left out.")
	p.WriteString("\n" + describe(reflect.TypeFor[record.Record](), ""))
	p.block("### Failures")
	p.list(failures)
}
