package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/cmd/internal/document"
	"github.com/stmbench7-go/stmbench7/cmd/internal/plots"
	"github.com/stmbench7-go/stmbench7/cmd/internal/stats"
	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/cmd/internal/variant"
)

// This file has the parts of a report that describe a machine.

// CoreMark names the thread count past which threads share processors.
func CoreMark(cores float64, simulated bool) plots.Mark {
	label := stats.Trimmed(cores) + " " + IfSimulated(simulated) + "core"
	if cores != 1 {
		label += "s"
	}
	return plots.Mark{X: cores, Label: label}
}

func addDifferences(m *table.Platform, d *document.Document, first *table.Platform) {
	if m == first || m.Key.Simulated() != first.Key.Simulated() {
		return
	}
	text := fmt.Sprintf("It differs from machine %d in %s.", first.Number, strings.Join(m.Key.Against(first.Key), "; "))
	if m.Key.AnyBuild() == first.Key.AnyBuild() {
		text += " report --merge-builds puts the two in one table."
	}
	d.Paragraph(text)
}

// addBuilds says which engines come from which of the merged builds.
func addBuilds(m *table.Platform, d *document.Document) {
	if len(m.Builds) == 1 {
		return
	}
	d.Paragraph(m.MergeCaveat() + ". Trials of two builds are never pooled.")
	var lines []string
	for i, build := range m.Builds {
		var labels []string
		for _, s := range m.Series {
			if s.Build == i+1 {
				labels = append(labels, m.Label(s))
			}
		}
		lines = append(lines, fmt.Sprintf("build %d (stmbench7 %s, executable %s): %s", i+1, build.Env.Version, cmp.Or(build.Env.Build, "unknown"), cmp.Or(table.Some(labels), "not shown")))
	}
	d.List(lines...)
}

// addSetting says where the figures come from.
func addSetting(m *table.Platform, d *document.Document) {
	facts := []string{"Machine: " + m.Describe(), "Hosts: " + cmp.Or(table.Some(table.SortedKeys(m.Hosts)), "unknown")}
	if build := m.Builds[0].Env.Build; len(m.Builds) == 1 && build != "" {
		facts = append(facts, "Executable: "+build)
	}
	if m.First != "" {
		facts = append(facts, fmt.Sprintf("Trials started from %s to %s", m.First, m.Last))
	}
	d.List(facts...)
	for _, command := range table.SortedKeys(m.Commands) {
		d.Code(command)
	}
	header := []string{"name", "engine"}
	for _, option := range variant.Options {
		header = append(header, option.Label)
	}
	t := document.NewTable(append(header, "parameters")...)
	for _, s := range m.Series {
		row := []string{m.Label(s)}
		for _, value := range s.Fields() {
			row = append(row, cmp.Or(value, stats.None))
		}
		t.Add(row...)
	}
	d.Table(t)
}
