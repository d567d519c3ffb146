package table

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/infile"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// The most that one report takes from files. Each costs far more memory than the
// shortest line that can name it. A sweep has at most 10,000 cells.
const (
	MaxMachines = 1000
	MaxWorks    = 10_000
	MaxCells    = 50_000
)

// Load makes the table of some results files, where "-" stands for stdin.
// It is an error if they hold no record at all.
func (s Selection) Load(ctx context.Context, stdin io.Reader, paths ...string) (*Table, error) {
	r := newTable(s)
	for _, path := range paths {
		if err := r.load(ctx, stdin, path); err != nil {
			return nil, err
		}
	}
	if len(r.Platforms) == 0 {
		return nil, fmt.Errorf("no whole record in %s", strings.Join(paths, ", "))
	}
	return r, r.finish()
}

func (r *Table) load(ctx context.Context, in io.Reader, path string) error {
	if path == "-" {
		path = "standard input"
	} else {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		in = f
	}
	var file fileCount
	tail, err := record.Scan(infile.Text(cancellable{ctx, in}), path, func(rec *record.Record) error {
		r.add(rec)
		file.add(rec)
		return r.checkSize()
	})
	r.endFile(file)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case tail.Torn:
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s:%d: the last line is torn, and is left out", path, tail.TornLine))
	case file.records == 0:
		r.Warnings = append(r.Warnings, path+" has no records")
	}
	return err
}

func (r *Table) checkSize() error {
	const advice = "report on fewer records at a time"
	switch {
	case r.buildCount > MaxMachines:
		return fmt.Errorf("more unlike machines than the limit of %d: %s", MaxMachines, advice)
	case r.workCount > MaxWorks:
		return fmt.Errorf("more tables than the limit of %d: %s", MaxWorks, advice)
	case r.cellCount > MaxCells:
		return fmt.Errorf("more cells than the limit of %d: %s", MaxCells, advice)
	}
	return nil
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
