package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/machine"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A platform stands for like hosts that ran the same build, or any builds if the view merges them.
type platform struct {
	key    machine.Key
	builds []machine.Key // in the order of their first records
	number int           // from 1
	works  []*work
	byKey  map[settings]*work

	env        workloads.Env // of one of the hosts
	simulation string        // in words
	// unfactored holds the engines for which a simulated machine's model has no factors.
	unfactored map[string]bool

	hosts, kernels, commands, noEnergy map[string]bool
	first, last                        string // when trials started

	series []series                        // in the order of the tables
	kinds  map[string]workloads.EngineKind // by engine
	looks  map[series]*look
}

func newPlatform(key machine.Key, r *workloads.Record) *platform {
	return &platform{
		key: key, env: r.Env, simulation: machine.DescribeSimulation(r), unfactored: map[string]bool{}, byKey: map[settings]*work{},
		kinds: map[string]workloads.EngineKind{}, hosts: map[string]bool{}, kernels: map[string]bool{}, commands: map[string]bool{}, noEnergy: map[string]bool{},
	}
}

func (m *platform) note(r *workloads.Record) {
	m.hosts[r.Env.Host], m.kernels[r.Env.Kernel] = true, true
	if r.Simulated() && (r.Simulation == nil || !r.Simulation.EngineFactors) {
		m.unfactored[r.Config.STM] = true
	}
	if _, known := m.kinds[r.Config.STM]; !known || r.EngineKind != "" {
		m.kinds[r.Config.STM] = r.Kind()
	}
	if r.Sweep != nil && r.Sweep.Command != "" {
		m.commands[r.Sweep.Command] = true
	}
	if r.Energy != nil && r.Energy.Unavailable != "" {
		m.noEnergy[r.Energy.Unavailable] = true
	}
	if r.Started != "" {
		m.first, m.last = min(cmp.Or(m.first, r.Started), r.Started), max(m.last, r.Started)
	}
}

// describe gives the machine in one line, with its program if there is only one.
func (m *platform) describe() string {
	env := m.env
	env.Kernel = some(sortedKeys(m.kernels))
	if len(m.builds) > 1 {
		env.Version = ""
	}
	if !m.key.Simulated() {
		return machine.Describe(env)
	}
	return strings.TrimSuffix("simulated, "+m.simulation+", stmbench7 "+env.Version, ", stmbench7 ")
}

// CoreMark names the thread count past which threads share processors.
func CoreMark(cores float64, simulated bool) plots.Mark {
	label := stats.Trimmed(cores) + " " + IfSimulated(simulated) + "core"
	if cores != 1 {
		label += "s"
	}
	return plots.Mark{X: cores, Label: label}
}

func (m *platform) addDifferences(d *document.Document, first *platform) {
	if m == first || m.key.Simulated() != first.key.Simulated() {
		return
	}
	text := fmt.Sprintf("It differs from machine %d in %s.", first.number, strings.Join(m.key.Against(first.key), "; "))
	if m.key.AnyBuild() == first.key.AnyBuild() {
		text += " report --merge-builds puts the two in one table."
	}
	d.Paragraph(text)
}

// mergeCaveat is empty for one build.
func (m *platform) mergeCaveat() string {
	if len(m.builds) == 1 {
		return ""
	}
	text := fmt.Sprintf("%d builds are merged, whose trials were not interleaved", len(m.builds))
	if m.key.Simulated() {
		return text + ", which changes no simulated figure"
	}
	return text + ": a difference between them includes any drift of the machine"
}

// addBuilds says which engines come from which of the merged builds.
func (m *platform) addBuilds(d *document.Document) {
	if len(m.builds) == 1 {
		return
	}
	d.Paragraph(m.mergeCaveat() + ". Trials of two builds are never pooled.")
	var lines []string
	for i, build := range m.builds {
		var labels []string
		for _, s := range m.series {
			if s.build == i+1 {
				labels = append(labels, m.looks[s].label)
			}
		}
		lines = append(lines, fmt.Sprintf("build %d (stmbench7 %s, executable %s): %s", i+1, build.Env.Version, cmp.Or(build.Env.Build, "unknown"), cmp.Or(some(labels), "not shown")))
	}
	d.List(lines...)
}

// addSetting says where the figures come from.
func (m *platform) addSetting(d *document.Document) {
	facts := []string{"Machine: " + m.describe(), "Hosts: " + cmp.Or(some(sortedKeys(m.hosts)), "unknown")}
	if build := m.builds[0].Env.Build; len(m.builds) == 1 && build != "" {
		facts = append(facts, "Executable: "+build)
	}
	if m.first != "" {
		facts = append(facts, fmt.Sprintf("Trials started from %s to %s", m.first, m.last))
	}
	d.List(facts...)
	for _, command := range sortedKeys(m.commands) {
		d.Code(command)
	}
	header := []string{"name", "engine"}
	for _, option := range stm.ListEngineOptions() {
		header = append(header, option.Label)
	}
	t := document.NewTable(header...)
	for _, s := range m.series {
		row := []string{m.looks[s].label}
		for _, value := range s.Fields() {
			row = append(row, cmp.Or(value, stats.None))
		}
		t.Add(row...)
	}
	d.Table(t)
}
