package paper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A simulated verdict must not depend on the choice of a virtual machine, or on the model's error. So a
// simulated study runs in full on one machine, and runs the cells of its claims on every named machine too.

// The model's known errors, from the table in docs/simulating.md.
const (
	// ratioError is the factor by which a ratio may be off. At 8 threads, the median error of a simulated
	// speed-up is up to 23%, and the two sides of a ratio can err in opposite directions.
	ratioError = 1.5
	// orderError is the share of pairs of engines that the model puts in the wrong order, which is up to 3 of 18.
	orderError = 0.17
)

// inPairs is a named machine with the layout of the study's, which had four processors of two cores.
// It keeps its own distances within a group and between two.
func inPairs(name string, cores int) string {
	return spelt(fmt.Sprintf("%s:groups=%d:group-cores=2:threads-per-core=1", name, (cores+1)/2))
}

// spelt gives a model as records have it. One that does not load is refused, with the reason, when the plan is made.
func spelt(model string) string {
	if c, err := workloads.Resolve(record.Config{SimulatedCores: 1, Model: model}); err == nil {
		return c.Model
	}
	return model
}

// chooseMachines takes the model of the Options, or else the default machine, for the full study.
func (s *Study) chooseMachines() {
	s.model = cmp.Or(s.Model, inPairs(workloads.DefaultMachine, s.cores))
	own := spelt(s.model)
	for _, name := range workloads.Machines() {
		if model := inPairs(name, s.cores); model != own {
			s.otherModels = append(s.otherModels, model)
		}
	}
}

// on returns the study as it runs on one of the other machines.
func (s *Study) on(model string) *Study {
	there := *s
	there.model, there.otherModels = model, nil
	return &there
}

// byMachine sorts trials by their model. Any trial that is not of another machine belongs to the study's own.
func (s *Study) byMachine(trials []record.Record) map[string][]record.Record {
	sorted := map[string][]record.Record{}
	for _, r := range trials {
		model := s.model
		if slices.Contains(s.otherModels, r.Config.Model) {
			model = r.Config.Model
		}
		sorted[model] = append(sorted[model], r)
	}
	return sorted
}

// sample returns a record that names the lab's machine, even if there is no trial.
func (l *lab) sample() *record.Record {
	if len(l.own) > 0 {
		return &l.own[0]
	}
	return &record.Record{Config: record.Config{SimulatedCores: l.SimulatedCores, Model: l.model}}
}

// machineName is a simulated machine's name, short enough for a title.
func (l *lab) machineName() string {
	model := machine.Of(l.sample()).ShortModel()
	if name, _, _ := strings.Cut(model, ":"); model == inPairs(name, l.cores) {
		return name + ", in pairs"
	}
	return model
}

// where follows a figure with the machine that simulated it. It is empty for a measured one.
func (l *lab) where() string {
	if !l.simulated() {
		return ""
	}
	return " on " + l.machineName()
}

// machines returns the lab and those of the other machines.
func (l *lab) machines() []*lab { return append([]*lab{l}, l.others...) }
