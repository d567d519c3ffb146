package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/stmbench7-go/stmbench7/cmd/internal/outfile"
)

// files are those that every command uses: the program itself, and where its messages go.
// With prints, it writes to standard output too.
func (con console) files(prints bool) outfile.Uses {
	program, _ := os.Executable() // empty if it is unknown
	uses := outfile.Input("this program", program)
	if f, ok := con.err.(*os.File); ok {
		uses = append(uses, outfile.OutputStream("standard error", f)...)
	}
	if f, ok := con.out.Writer.(*os.File); ok && prints {
		uses = append(uses, outfile.OutputStream("standard output", f)...)
	}
	return uses
}

// operand is the file behind an operand that is read, where "-" is standard input.
func (con console) operand(role, path string) outfile.Uses {
	if path != "-" {
		return outfile.Input(role, path)
	}
	if f, ok := con.in.(*os.File); ok {
		return outfile.InputStream("standard input", f)
	}
	return nil
}

// prepareFiles comes before any work, and its error is a usage error. A dry run creates nothing,
// so it looks only for files that would overwrite each other.
func prepareFiles(uses outfile.Uses, dryRun bool) error {
	if dryRun {
		return usage(uses.Conflict())
	}
	return usage(uses.Prepare())
}

// printDryRun ends a dry run with the files that would be written, and the size of the work.
func printDryRun(w io.Writer, uses outfile.Uses, size string) {
	for path, role := range uses.Written {
		fmt.Fprintln(w, printable(fmt.Sprintf("would write %s (%s)", path, role)))
	}
	fmt.Fprintln(w, size)
}
