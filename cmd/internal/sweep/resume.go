package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/shell"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// belongs says why a record of the file at path is not this plan's.
func (p *Plan) belongs(r *workloads.Record, path string) error {
	switch {
	case r.Sweep == nil:
		return fmt.Errorf("%s holds results that are not from a sweep: choose another file", path)
	case r.Sweep.Plan != p.id:
		return fmt.Errorf("%s holds the results of another plan: choose another file%s", path, resumeHint(r.Sweep.Command, path))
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
	words := shell.Split(command)
	if len(words) < 2 || !strings.EqualFold(words[1], "sweep") {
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
	return ", or resume that one with: " + shell.Join(append(hint, "-o", path)...)
}

// resume checks that the file's records are from a like machine, and takes them off
// the pending trials.
func (s *sweeper) resume(path string) error {
	type key struct {
		cell       string
		repetition int
	}
	recorded := make(map[key]bool)
	var changes, otherHost string
	for _, r := range s.file.Records {
		if r.Env.Host != s.setting.env.Host {
			otherHost = r.Env.Host
		}
		r.Env.Build = r.Sweep.Build // older records have only the latter
		unlike := s.setting.changesSince(setting{r.Env, s.plan.simulated})
		changes = cmp.Or(changes, unlike)
		recorded[key{r.Sweep.Cell, r.Sweep.Repetition}] = true
		if r.Heap != nil && r.Heap.MinimumBytes > 0 && unlike == "" {
			s.minima[configIDOf(r.Sweep.Cell)] = minimum{bytes: r.Heap.MinimumBytes}
		}
	}
	if changes != "" && !s.ResumeAnyway {
		return fmt.Errorf("%s was measured on an unlike machine or build (%s): choose another file, or give --resume-anyway", path, changes)
	}
	s.pending = slices.DeleteFunc(s.pending, func(t trial) bool { return recorded[key{t.id(), t.repetition}] })

	if s.file.Torn {
		s.notef("%s:%d: dropped a torn last line", path, s.file.TornLine)
	}
	switch {
	case len(s.pending) == 0:
		s.notef("%s already holds all %d trials; to measure again, choose another file", path, s.total)
	case len(s.file.Records) > 0:
		s.notef("resuming %s: %d of %d trials are done", path, s.total-len(s.pending), s.total)
	}
	switch {
	case changes != "":
		s.notef("its records are from an unlike machine or build (%s)", changes)
	case otherHost != "":
		s.notef("it has records from %s, a like machine", otherHost)
	}
	return nil
}
