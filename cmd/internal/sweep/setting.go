package sweep

import (
	"fmt"
	"math"
	"strings"

	"github.com/stmbench7-go/stmbench7/workloads"
)

// A setting is what, beside the plan, decides the figures: the machine and the build.
type setting struct {
	env workloads.Env
	// simulated leaves only the build.
	simulated bool
}

func (p *Plan) currentSetting() setting {
	s := setting{workloads.CurrentEnv(), p.simulated}
	if p.cells[0].HeapMultiple != 0 {
		s.env.GOGC = -1 // as in its trials
	}
	return s
}

// facts lists what must agree. The host's name need not, since a batch system
// restarts a job on any of its like nodes.
func (s setting) facts() []string {
	e := s.env
	build := []string{"compiler " + e.Go, "version " + e.Version, "executable " + e.Build}
	if s.simulated {
		return build
	}
	return append([]string{
		"processor " + e.CPU,
		fmt.Sprint("cores ", e.Cores),
		fmt.Sprint("CPU quota ", e.CPUQuota),
		// The exact figure varies between boots, so take the nearest power of two.
		fmt.Sprintf("memory %g GiB", math.Exp2(math.Round(math.Log2(float64(e.MemoryBytes)/(1<<30))))),
		strings.TrimSpace("system " + e.OS + "/" + e.Arch + " " + e.Kernel),
		fmt.Sprint("GOMAXPROCS ", e.GOMAXPROCS),
		fmt.Sprint("GOGC ", e.GOGC),
		fmt.Sprint("GOMEMLIMIT ", e.GOMEMLIMIT),
		fmt.Sprint("race detector ", e.Race),
	}, build...)
}

// changesSince is empty if the two settings are alike.
func (s setting) changesSince(old setting) string {
	var changes []string
	now := s.facts()
	for i, was := range old.facts() {
		if was != now[i] {
			changes = append(changes, was+", now "+now[i])
		}
	}
	return strings.Join(changes, "; ")
}

// FileName returns a name for a shard's results that is the same whenever the sweep
// could resume, and another for any other plan, machine or build.
func (p *Plan) FileName(s Shard) string {
	name := "sweep-" + digest(append(p.currentSetting().facts(), p.id))[:8]
	if s != (Shard{}) {
		name += fmt.Sprintf("-%dof%d", s.Index, s.Of)
	}
	return name + ".jsonl"
}
