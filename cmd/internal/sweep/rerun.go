package sweep

import (
	"context"

	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

const (
	// maxReruns is how often a disturbed trial is run again.
	maxReruns = 2
	// hopeless is how many trials in a row may stay disturbed before the machine is taken
	// to be busy for good. Nothing is rerun from then on, until a trial is undisturbed.
	hopeless = 3
)

// untilUndisturbed repeats run while the machine disturbs it. It returns the last
// answer, and how many it dropped. A crash, an invalid result or a hang never counts as
// disturbed, so a rerun cannot hide an engine's fault.
func (s *sweeper) untilUndisturbed(ctx context.Context, run func() (reply, error)) (reply, int, error) {
	for reruns := 0; ; reruns++ {
		answer, err := run()
		switch {
		case s.plan.simulated: // nothing disturbs it, and other lanes are here too
			return answer, 0, err
		case err != nil || !answer.disturbed():
			s.stayedDisturbed = 0
			return answer, reruns, err
		case reruns == maxReruns || s.stayedDisturbed >= hopeless:
			if s.stayedDisturbed++; s.stayedDisturbed == hopeless {
				s.notef("the machine stays busy, so disturbed trials are not run again until it is quiet")
			}
			return answer, reruns, nil
		}
		s.notef("a trial was disturbed (the machine took %s of its time), and is run again", stats.Percent(answer.Record.LostShare))
		rest(ctx, s.plan.cooldown)
	}
}

// disturbed is false for a probe that found its peak, since its speed is of no account.
func (r *reply) disturbed() bool {
	return r.Record.Disturbed && (r.Peak == 0 || r.Record.Status != record.StatusOK)
}
