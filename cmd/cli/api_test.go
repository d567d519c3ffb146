package cli

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

var promise = flag.Bool("promise", false, "add new names to the API listing")

const listingFile = "../../docs/api.txt"

// The listing only ever grows: -promise adds lines to it, and nothing removes one.
func TestAPIListing(t *testing.T) {
	text, err := os.ReadFile(listingFile)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	present := append(commandLines(), packageLines(t)...)

	assert.Empty(t, without(promised, present), "these were promised, and are gone or changed")
	added := without(present, promised)
	if !*promise {
		assert.Empty(t, added, "unexport these, or promise them for good: go test ./cmd/cli -run APIListing -promise")
		return
	}
	all := slices.Sorted(slices.Values(append(promised, added...)))
	require.NoError(t, os.WriteFile(listingFile, []byte(strings.Join(all, "\n")+"\n"), 0o644))
}

// parameterName matches what a signature may change freely.
var parameterName = regexp.MustCompile(`(\(|, )[a-z]\w* `)

func without(lines, others []string) []string {
	key := func(line string) string { return parameterName.ReplaceAllString(line, "$1") }
	known := map[string]bool{}
	for _, line := range others {
		known[key(line)] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return known[key(line)] })
}

func commandLines() (lines []string) {
	for _, c := range commands() {
		if c.hidden {
			continue
		}
		prefix := "$ stmbench7 " + c.name
		lines = append(lines, prefix)
		flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
		c.setup(flags)
		flags.VisitAll(func(f *pflag.Flag) {
			lines = append(lines, prefix+" --"+f.Name)
			if f.Shorthand != "" {
				lines = append(lines, prefix+" -"+f.Shorthand)
			}
		})
	}
	return lines
}

func packageLines(t *testing.T) (lines []string) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: "../.."}, "./...")
	require.NoError(t, err)
	for _, p := range loaded {
		require.Empty(t, p.Errors)
		if p.Name == "main" || strings.Contains(p.PkgPath, "/internal") {
			continue
		}
		lines = append(lines, p.Name+": package "+p.PkgPath)
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, p.Name+": "+line)
				}
			}
		}
	}
	return lines
}

// describe gives a line to each thing that a program can rely on. An interface is
// one line, since a new method would break those who implement it.
func describe(object types.Object) []string {
	qualifier := func(p *types.Package) string {
		if p == object.Pkg() {
			return ""
		}
		return path.Base(p.Path())
	}
	whole := types.ObjectString(object, qualifier)
	if c, ok := object.(*types.Const); ok && c.Type() != types.Typ[types.UntypedInt] {
		return []string{whole + " = " + c.Val().ExactString()}
	}
	if _, isType := object.(*types.TypeName); !isType || types.IsInterface(object.Type()) {
		return []string{whole}
	}
	lines := []string{whole}
	if s, ok := object.Type().Underlying().(*types.Struct); ok {
		lines[0], _, _ = strings.Cut(whole, "{")
		for i := range s.NumFields() {
			if f := s.Field(i); f.Exported() {
				line := fmt.Sprintf("field %s.%s %s %s", object.Name(), f.Name(), types.TypeString(f.Type(), qualifier), s.Tag(i))
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	for m := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if m.Obj().Exported() {
			signature := strings.TrimPrefix(types.TypeString(m.Type(), qualifier), "func")
			lines = append(lines, "method "+object.Name()+"."+m.Obj().Name()+signature)
		}
	}
	return lines
}
