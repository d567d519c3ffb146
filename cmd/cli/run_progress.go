package cli

import (
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/stmbench7-go/stmbench7/workloads"
)

// onTerminal reports whether w is a terminal that can redraw a line.
func onTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// attachProgress has a run draw a bar on w, if that is a terminal.
func attachProgress(w io.Writer, o *workloads.Options) (erase func()) {
	if !onTerminal(w) {
		return func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(w),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	o.OnProgress = func(phase workloads.Phase, done float64) {
		// A bar that cannot be drawn is no reason to stop, and a full one cannot be reused.
		if done == 0 {
			bar.Reset()
			bar.Describe(string(phase))
		}
		if done == 1 && phase == workloads.PhaseMeasure {
			bar.Describe("finishing the operations in flight")
		}
		_ = bar.Set(min(int(done*steps), steps-1))
	}
	return func() { _ = bar.Clear() }
}
