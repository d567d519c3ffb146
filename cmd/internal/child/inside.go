package child

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"sync"
)

// marker is the environment variable that tells a child what it is.
const marker = "STMBENCH7_CHILD"

// exitOrphaned is the status of a child whose parent has gone, so nobody reads it.
const exitOrphaned = 1

var isChild = os.Getenv(marker) != ""

// Is reports whether [Run] started this process. A test binary that starts
// children asks this in TestMain, and then acts as the program.
func Is() bool { return isChild }

// Stdin returns [Command.Stdin] in a child, and os.Stdin in any other process.
// A child must call it early: from then on it exits as soon as its parent has gone.
func Stdin() io.Reader { return stdin() }

var stdin = sync.OnceValue(func() io.Reader {
	if !isChild {
		return os.Stdin
	}
	_ = os.Unsetenv(marker) // it does not hold for what this process starts by other means
	var (
		size  int64
		input bytes.Buffer
	)
	if binary.Read(os.Stdin, binary.BigEndian, &size) != nil {
		os.Exit(exitOrphaned)
	}
	if _, err := io.CopyN(&input, os.Stdin, size); err != nil {
		os.Exit(exitOrphaned)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(exitOrphaned)
	}()
	return &input
})

// OwnPeak returns this process's largest resident size, or 0. The parent only
// samples that, and may miss all of a short job.
func OwnPeak() int64 { return peakOf(os.Getpid()) }
