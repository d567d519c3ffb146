package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

// repeatLine returns the command that runs this program again with the arguments. It may be
// someone's own build, with engines that no other has.
func repeatLine(args []string) string {
	program := os.Args[0]
	if onPath, err := exec.LookPath(filepath.Base(program)); err == nil && onPath == program {
		program = filepath.Base(program)
	}
	return shellescape.QuoteCommand(append([]string{program}, args...))
}

// A gate turns the results of check, crash or explore into an exit status.
type gate struct {
	strict  bool
	results []stmtest.Result
}

func addGateFlag(flags *pflag.FlagSet) *gate {
	g := new(gate)
	flags.BoolVar(&g.strict, "strict", true, "give exit status 1 if anything is undecided, or if everything was skipped; --strict=false gives 0")
	return g
}

func (g *gate) count(label string) (n int) {
	for _, r := range g.results {
		if r.Label() == label {
			n++
		}
	}
	return n
}

// err is the command's error.
func (g *gate) err() error {
	if slices.ContainsFunc(g.results, stmtest.Result.Unexpected) || g.strict && stmtest.Strict(g.results...) != nil {
		return errFailed
	}
	return nil
}

// printLevels says by which isolation the engines were judged. Those that declare opacity share a line.
func (g *gate) printLevels(w io.Writer) {
	var opaque, weaker []string
	for _, r := range g.results {
		switch line := r.STM + " " + stmtest.JudgedBy(r.Isolation); {
		case r.Isolation == "" || r.Verdict == stmtest.Skipped || slices.Contains(opaque, r.STM) || slices.Contains(weaker, line):
		case r.Isolation == stm.Opacity:
			opaque = append(opaque, r.STM)
		default:
			weaker = append(weaker, line)
		}
	}
	if len(opaque) == 1 {
		fmt.Fprintln(w, opaque[0], stmtest.JudgedBy(stm.Opacity))
	} else if opaque != nil {
		fmt.Fprintln(w, len(opaque), "engines were judged by", stm.Opacity)
	}
	for _, line := range weaker {
		fmt.Fprintln(w, line)
	}
}

// printOutcome ends the text with a line on all the results, unless they are a plain pass.
func (g *gate) printOutcome(w io.Writer) {
	if stmtest.Strict(g.results...) == nil {
		return
	}
	what := fmt.Sprintf("of %d, %d failed and %d undecided", len(g.results), g.count("fail"), g.count("undecided"))
	if g.count("skipped") == len(g.results) {
		what = "everything was skipped, so nothing was tested"
	}
	if g.err() != nil {
		fmt.Fprintf(w, "FAIL: %s\n", what)
	} else {
		fmt.Fprintf(w, "UNDECIDED: %s; the exit status is 0 only because of --strict=false\n", what)
	}
}
