// Package cli is the stmbench7 command as a function. A program that registers
// its own engine, manager or benchmark and then calls [Main] has it under every command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/stmbench7-go/stmbench7/cmd/internal/child"
	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/kit"
	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
	_ "github.com/stmbench7-go/stmbench7/stm/all"       // the built-in engines
	_ "github.com/stmbench7-go/stmbench7/workloads/all" // and benchmarks
)

// commands is the command table, in the order that help shows.
func commands() []command {
	return []command{
		runCommand(),
		listCommand(),
		replayCommand(),
		checkCommand(), crashCommand(),
		exploreCommand(),
		sweepCommand(),
		reportCommand(),
		compareCommand(),
		paperCommand(),
		calibrateCommand(),
		completionCommand(),
		childCommand(kit.Command, "Runs one check or scenario for a parent process.", kit.Serve),
		childCommand(sweep.TrialCommand, "", sweep.Serve),
	}
}

// childCommand is what a child process runs, to answer its parent's request.
func childCommand(name, help string, serve func(context.Context, io.Reader, io.Writer) error) command {
	return command{name: name, hidden: true, help: help, setup: func(*pflag.FlagSet) action {
		return func(ctx context.Context, con console, _ []string) error { return serve(ctx, con.in, con.out) }
	}}
}

// A command is one row of the table.
type command struct {
	name string
	// operands is what follows the flags in the usage line, such as "FILE...".
	// A command with none refuses any.
	operands string
	// choices are the operands that a shell may complete. With none, it completes file names.
	choices []string
	// summary is one line for the list of commands; help is the text above the flags.
	summary, help string
	// hidden commands are for child processes, and are left out of help.
	hidden bool
	// setup declares the flags, and returns what to do once they are parsed.
	setup func(flags *pflag.FlagSet) action
}

// An action does a command's work. Its error decides the exit status: 2 for one
// from [usagef] or [usage], 130 if ctx has ended, and otherwise 1. All but
// [errFailed] and ctx's own are printed as one line.
type action func(ctx context.Context, con console, operands []string) error

// A console is the surroundings of one invocation. Results go to out, and
// progress and warnings to err.
type console struct {
	in  io.Reader
	out *checkedWriter
	err io.Writer
	// args is the whole command line, without the program's name.
	args []string
}

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errFailed gives exit status 1 in silence, for a failure that the output has already shown.
var errFailed = errors.New("failed")

// A usageError is bad usage or bad input.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usage marks err, which may be nil, as bad usage or bad input.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// Main runs the command on the process's arguments and exits. The first Ctrl-C
// stops it in good order, and a second one at once.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// Run runs the command with the given arguments, which leave out the program's
// name, and returns its exit status: 0 if all is well, 1 if a check or run failed,
// 2 for bad usage or input, and 130 if ctx ended first.
//
// Some commands start the running executable again with arguments of their own,
// and expect it to pass them to Run.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	out := &checkedWriter{Writer: stdout}
	err := console{in: child.Stdin(), out: out, err: stderr, args: args}.dispatch(ctx)
	if err == nil && out.err != nil {
		err = fmt.Errorf("writing the output: %w", out.err)
	}
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errFailed) && !errors.Is(err, ctx.Err()) {
		fmt.Fprintln(stderr, "stmbench7:", printable(err.Error()))
	}
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.As(err, new(usageError)):
		return exitUsage
	}
	return exitFailed
}

// A checkedWriter remembers its first error, so that results lost to a full disk
// never pass for success.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if w.err == nil {
		w.err = err
	}
	return n, err
}

// printable escapes whatever in s could move a terminal's cursor, line ends included.
func printable(s string) string { return document.Printable(s) }
