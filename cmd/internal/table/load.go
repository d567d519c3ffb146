package table

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/bom"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// The most that one table takes from files. Each costs far more memory than the
// shortest line that can name it. A sweep has at most 10,000 cells.
const (
	maxMachines = 1000
	maxWorks    = 10_000
	maxCells    = 50_000
)

// Load makes the table of some results files, where "-" stands for stdin.
// It is an error if they hold no record at all.
func (s Selection) Load(ctx context.Context, stdin io.Reader, paths ...string) (*Table, error) {
	t := newTable(s)
	for _, path := range paths {
		if err := t.load(ctx, stdin, path); err != nil {
			return nil, err
		}
	}
	if len(t.Platforms) == 0 {
		return nil, fmt.Errorf("no whole record in %s", strings.Join(paths, ", "))
	}
	return t, t.finish()
}

func (t *Table) load(ctx context.Context, in io.Reader, path string) error {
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
	tail, err := record.Scan(bom.Text(cancellable{ctx, in}), path, func(rec *record.Record) error {
		t.add(rec)
		file.add(rec)
		return t.checkSize()
	})
	t.endFile(file)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case tail.Torn:
		t.Warnings = append(t.Warnings, fmt.Sprintf("%s:%d: the last line is torn, and is left out", path, tail.TornLine))
	case file.records == 0:
		t.Warnings = append(t.Warnings, path+" has no records")
	}
	return err
}

func (t *Table) checkSize() error {
	const advice = "report on fewer records at a time"
	switch {
	case t.buildCount > maxMachines:
		return fmt.Errorf("more unlike machines than the limit of %d: %s", maxMachines, advice)
	case t.workCount > maxWorks:
		return fmt.Errorf("more tables than the limit of %d: %s", maxWorks, advice)
	case t.cellCount > maxCells:
		return fmt.Errorf("more cells than the limit of %d: %s", maxCells, advice)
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
