package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/setting"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
)

func replayCommand() command {
	return command{
		name:     "replay",
		operands: "FILE",
		summary:  "run a trace file on an engine, and name the first line that differs",
		help: `Runs a trace's operations on one thread, and compares each result and state with the file's.
FILE may be - for standard input. The exit status is 1 if a line differs, and 2 if
the file cannot be read as a trace.

  stmbench7 replay FILE --stm tl2`,
		setup: func(flags *pflag.FlagSet) action {
			given := setting.Given{}
			given.Declare(flags, false, "stm", "cm", "wait", "validation")
			return func(ctx context.Context, con console, operands []string) error {
				path, err := oneOperand(operands, "trace file")
				if err != nil {
					return err
				}
				c, err := given.Config()
				if err != nil {
					return usage(err)
				}
				mem, err := stm.Open(c.STM, stm.WithParams(c.STMParams))
				if err != nil {
					return usage(err)
				}
				lines, err := untilInterrupted(ctx, func() (int, error) { return replayFile(ctx, con.in, path, mem) })
				if err == nil {
					fmt.Fprintf(con.out, "%s: all %s results and states match on %s\n", printable(path), stats.Grouped(lines), mem.Settings().Engine)
				}
				return err
			}
		},
	}
}

// replayFile returns how many lines it checked.
func replayFile(ctx context.Context, stdin io.Reader, path string, mem *stm.Memory) (lines int, err error) {
	trace, err := readTrace(stdin, path)
	if err != nil {
		return 0, err
	}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
		if err != nil {
			err = fmt.Errorf("%s on %s: %w", path, mem.Settings().Engine, err)
		}
	}()
	return trace.Len(), trace.Replay(ctx, mem)
}

// readTrace's error is a usage error.
func readTrace(in io.Reader, path string) (*oo7.Trace, error) {
	if path == "-" {
		path = "standard input"
	} else {
		file, err := os.Open(path)
		if err != nil {
			return nil, usage(err)
		}
		defer file.Close()
		in = file
	}
	trace, err := oo7.ReadTrace(in)
	if err != nil {
		return nil, usagef("%s: %w", path, err)
	}
	return trace, nil
}
