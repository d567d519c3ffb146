package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/stmbench7-go/stmbench7/cmd/internal/sweep"
)

// A sweepProgress shows a bar on a terminal, and in a log a line now and then. It
// draws between trials only, so that it takes nothing from them. A bar that cannot
// be drawn is no reason to stop.
type sweepProgress struct {
	w      io.Writer
	bar    *progressbar.ProgressBar
	logged time.Time
}

func newSweepProgress(w io.Writer) *sweepProgress { return &sweepProgress{w: w, logged: time.Now()} }

func (p *sweepProgress) update(now sweep.Progress) {
	text := fmt.Sprintf("%d/%d, %v left: %s", now.Done, now.Total, now.Left.Round(time.Second), now.Doing)
	if !onTerminal(p.w) {
		if time.Since(p.logged) >= time.Minute {
			p.logged = time.Now()
			fmt.Fprintln(p.w, text)
		}
		return
	}
	const barWidth, barMargins = 16, 12
	if p.bar == nil {
		p.bar = progressbar.NewOptions(now.Total, progressbar.OptionSetWriter(p.w), progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	// A line that wraps cannot be redrawn.
	if columns, _, err := term.GetSize(int(p.w.(*os.File).Fd())); err == nil && columns > 0 {
		text = text[:max(0, min(len(text), columns-barWidth-barMargins))]
	}
	p.bar.Describe(text)
	_ = p.bar.Set(now.Done)
}

func (p *sweepProgress) note(text string) {
	p.erase()
	fmt.Fprintln(p.w, printable(text))
}

func (p *sweepProgress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// commandLine returns the command that has these arguments.
func commandLine(args []string) string { return "stmbench7 " + shellescape.QuoteCommand(args) }
