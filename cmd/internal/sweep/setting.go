package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// heapGOGC is in the environment of every trial that has a heap multiple.
const heapGOGC = -1

// remade returns r as it would be if env were to run it.
func remade(r record.Record, env record.Env) *record.Record {
	if r.Env, r.Sweep = env, nil; r.Heap != nil {
		r.Env.GOGC = heapGOGC
	}
	return &r
}

// Blanks returns a record with nothing measured for each cell to which [Plan.Run] would add, given the file's records.
func (p *Plan) Blanks(records []record.Record, o Options) (blanks []record.Record) {
	trials, _ := p.trials(o.Shard) // Run refuses a bad shard
	env, seen := workloads.CurrentEnv(), map[*Cell]bool{}
	for _, t := range missing(trials, records, o.Renew) {
		if !seen[t.Cell] {
			seen[t.Cell], blanks = true, append(blanks, *t.blank(env))
		}
	}
	return blanks
}

func (c Cell) blank(env record.Env) *record.Record {
	r := record.Record{Config: c.Config}
	if c.HeapMultiple != 0 {
		r.Heap = &record.Heap{Multiple: c.HeapMultiple}
	}
	return remade(r, env)
}

// fingerprint is the same whenever a sweep could resume, and another for any other plan, machine or build.
func (p *Plan) fingerprint() string {
	// A measured cell says more of the machine than a simulated one, and one without a heap multiple says most.
	telling := slices.MinFunc(p.cells, func(a, b Cell) int {
		return cmp.Or(cmp.Compare(a.Config.SimulatedCores, b.Config.SimulatedCores), cmp.Compare(a.HeapMultiple, b.HeapMultiple), cmp.Compare(a.configID, b.configID))
	})
	return digest(append(machine.Of(telling.blank(workloads.CurrentEnv())).Traits(), p.id))
}

// FileName returns a name for a shard's results, made of the plan's fingerprint.
func (p *Plan) FileName(s Shard) string {
	name := "sweep-" + p.fingerprint()[:8]
	if s != (Shard{}) {
		name += fmt.Sprintf("-%dof%d", s.Index, s.Of)
	}
	return name + ".jsonl"
}
