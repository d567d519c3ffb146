package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/kballard/go-shellquote"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// belongs says why a record of the file at path is not this plan's.
func (p *Plan) belongs(r *record.Record, path string) error {
	const advice = "choose another file, or add to this one with --extend"
	switch {
	case r.Sweep == nil:
		return fmt.Errorf("%s holds results that are not from a sweep: %s", path, advice)
	case r.Sweep.Plan != p.id:
		return fmt.Errorf("%s holds the results of another plan: %s%s", path, advice, resumeHint(r.Sweep.Command, path))
	}
	return nil
}

// resumeHint turns the command that began a file into one that goes on with it. The
// file may have been renamed or moved since, so the hint names it as it is now.
func resumeHint(command, path string) string {
	const longest = 4000
	if len(command) > longest {
		return ", or resume that one with the command in its records' sweep.command"
	}
	words, err := shellquote.Split(command)
	if err != nil || len(words) < 2 || !strings.EqualFold(words[1], "sweep") {
		return "" // paper, for one, chooses its own files
	}
	hint := []string{"stmbench7"}
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-o" || word == "--output":
			i++
		case strings.HasPrefix(word, "-o"), strings.HasPrefix(word, "--output="), word == "--":
		default:
			hint = append(hint, word)
		}
	}
	return ", or resume that one with: " + shellescape.QuoteCommand(append(hint, "-o", path))
}

// A trialKey is the same for a trial and its record, whichever plan made that. It goes by
// the seed and not the repetition, so that no plan measures the same thing twice.
type trialKey struct {
	cell string
	seed int64
	heap float64
}

func keyOf(c record.Config, heapMultiple float64) trialKey {
	seed := c.Seed
	c.Seed, c.Input = 0, "" // the input's digest stands for it, wherever the file is now
	// Without the defaults, a parameter that is new since the record was made changes nothing.
	if variant.Of(&c).Changed().Into(&c); c.Params != nil {
		d, _ := workloads.Lookup(c.Benchmark) // an unknown one is in no plan
		c.Params = param.Declared(d.Parameters).Changed(c.Params)
	}
	c.Only, c.Exclude = slices.Sorted(slices.Values(c.Only)), slices.Sorted(slices.Values(c.Exclude))
	if heapMultiple != 0 {
		c.MemLimit = 0 // it follows from the multiple
	}
	return trialKey{idOf(c), seed, heapMultiple}
}

// missing returns the trials that have no record. For the engines to renew, only this build's records count.
func missing(trials []trial, records []record.Record, renew []string) []trial {
	recorded, build := make(map[trialKey]bool), workloads.CurrentEnv().Build
	for i := range records {
		r := &records[i]
		outdated := slices.Contains(renew, r.Config.STM) && r.Env.Build != build
		if !outdated && r.Status != record.StatusInterrupted {
			recorded[keyOf(r.Config, cmp.Or(r.Heap, new(record.Heap)).Multiple)] = true
		}
	}
	return slices.DeleteFunc(trials, func(t trial) bool {
		key := keyOf(t.config(), t.HeapMultiple)
		done := recorded[key]
		recorded[key] = true // cells whose first seeds differ may still share a trial
		return done
	})
}

// resume checks that the file's records are from a like machine, and takes them off
// the pending trials.
func (s *sweeper) resume(path string) error {
	var (
		unlike     []string
		otherHost  string
		otherBuild bool
	)
	for _, r := range s.file.Records {
		if r.Env.Host != s.env.Host {
			otherHost = r.Env.Host
		}
		was, now := machine.Of(&r), machine.Of(remade(r, s.env))
		if was == now && r.Sweep != nil && r.Heap != nil && r.Heap.MinimumBytes > 0 {
			configID, _, _ := strings.Cut(r.Sweep.Cell, "x") // as Cell.id writes it
			s.minima[configID] = minimum{bytes: r.Heap.MinimumBytes}
		}
		if s.Extend {
			otherBuild = otherBuild || was.Env.Build != now.Env.Build
			was, now = was.AnyBuild(), now.AnyBuild()
		}
		if unlike == nil && was != now {
			unlike = was.Against(now)
		}
	}
	changes := "an unlike machine or build (then against now: " + strings.Join(unlike, "; ") + ")"
	if unlike != nil && !s.ResumeAnyway {
		return fmt.Errorf("%s was measured on %s: choose another file, or give --resume-anyway", path, changes)
	}
	s.pending = missing(s.pending, s.file.Records, s.Renew)

	if s.file.Torn {
		s.notef("%s:%d: dropped a torn last line", path, s.file.TornLine)
	}
	switch done := s.total - len(s.pending); {
	case len(s.pending) == 0:
		s.notef("%s already holds all %d trials; to measure again, choose another file", path, s.total)
	case s.Extend:
		s.notef("extending %s, which has %s: %d of this plan's %d trials are done", path, stats.Count(len(s.file.Records), "record"), done, s.total)
	case len(s.file.Records) > 0:
		s.notef("resuming %s: %d of %d trials are done", path, done, s.total)
	}
	switch {
	case unlike != nil:
		s.notef("its records are from %s", changes)
	case otherBuild && len(s.Renew) == 0:
		s.notef("its trials from other builds count as done; --renew ENGINE measures an engine again that has changed")
	case otherHost != "":
		s.notef("it has records from %s, a like machine", otherHost)
	}
	return nil
}
