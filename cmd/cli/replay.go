package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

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
			engine := addEngineFlags(flags)
			return func(ctx context.Context, con console, operands []string) error {
				path, err := oneOperand(operands, "trace file")
				if err != nil {
					return err
				}
				mem, err := engine.open()
				if err != nil {
					return err
				}
				lines, err := replayApart(ctx, con.in, path, mem)
				if err == nil {
					fmt.Fprintf(con.out, "%s: all %s results and states match on %s\n", printable(path), grouped(lines), mem.Settings().Engine)
				}
				return err
			}
		},
	}
}

// replayApart replays on a goroutine of its own, so that Ctrl-C waits neither for
// input nor for a transaction that cannot be cancelled. It returns how many lines it checked.
func replayApart(ctx context.Context, stdin io.Reader, path string, mem *stm.Memory) (int, error) {
	var lines int
	ended := make(chan error, 1)
	go func() {
		err := errors.New("runtime.Goexit was called")
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("%s on %s: panic: %v", path, mem.Settings().Engine, value)
			}
			ended <- err
		}()
		var trace *oo7.Trace
		if trace, err = readTrace(stdin, path); err != nil {
			return
		}
		lines = trace.Len()
		if err = trace.Replay(ctx, mem); err != nil {
			err = fmt.Errorf("%s on %s: %w", path, mem.Settings().Engine, err)
		}
	}()
	select {
	case err := <-ended:
		return lines, err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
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
