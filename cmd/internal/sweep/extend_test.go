package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// extend returns the engine and seed of each trial that the spec adds.
func (b *bench) extend(s Spec, renew ...string) (added []string) {
	b.t.Helper()
	before, err := record.ReadFile(b.path)
	require.NoError(b.t, err)
	p, o, text := mustPlan(b.t, s), Options{Extend: true, Renew: renew}, b.text()
	left, err := p.Left(before.Records, o)
	require.NoError(b.t, err)
	for _, r := range b.complete(p, o)[len(before.Records):] {
		added = append(added, fmt.Sprint(r.Config.STM, " ", r.Config.Seed))
	}
	assert.True(b.t, strings.HasPrefix(b.text(), text), "what was there stays as it is")
	assert.Len(b.t, added, left.Trials, "as a dry run says")
	return added
}

func TestExtendingRunsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.complete(mustPlan(t, quickSpec(1, "coarse")), Options{})
	assert.ElementsMatch(t, []string{"tl2 7"}, b.extend(quickSpec(1, "coarse", "tl2")), "an engine")
	assert.ElementsMatch(t, []string{"tl2 8"}, b.extend(quickSpec(2, "tl2")), "a repetition")

	later := quickSpec(2, "tl2")
	later.Cells[0].Seed++
	assert.ElementsMatch(t, []string{"tl2 9"}, b.extend(later), "seed 8 is there, though as another repetition")

	unreplayed := quickSpec(1, "coarse")
	unreplayed.Cells[0].NoReplay = true
	assert.Empty(t, b.extend(unreplayed), "the default replay makes no other cell")

	longer := quickSpec(1, "coarse")
	longer.Cells[0].Ops++
	assert.ElementsMatch(t, []string{"coarse 7"}, b.extend(longer), "a cell")
	assert.Empty(t, b.extend(longer))

	_, err := b.run(t.Context(), mustPlan(t, longer), Options{})
	assert.ErrorContains(t, err, "add to this one with --extend")
}

func TestExtendingAcrossBuilds(t *testing.T) {
	t.Parallel()
	b, both := newBench(t), quickSpec(1, "coarse", "tl2")
	b.complete(mustPlan(t, both), Options{})
	b.write(strings.ReplaceAll(b.text(), `"build":"`, `"build":"0`))
	assert.Empty(t, b.extend(both))
	assert.Contains(t, b.notes, "--renew")
	assert.Equal(t, []string{"tl2 7"}, b.extend(both, "tl2"))
	assert.Empty(t, b.extend(both, "tl2"), "it is renewed once for each build")

	b.write(strings.Replace(b.text(), `"cores":`, `"cores":1`, 1))
	_, err := b.run(t.Context(), mustPlan(t, both), Options{Extend: true})
	assert.ErrorContains(t, err, "unlike machine")
}

// The sample was written by the first release.
func TestAnOldFileHasTheTrialsOfItsCells(t *testing.T) {
	file, err := record.ReadFile("../../../workloads/record/testdata/schema1.jsonl")
	require.NoError(t, err)
	for _, r := range file.Records {
		spec := Spec{Cells: []record.Config{r.Config}, Count: 1}
		if r.Heap != nil {
			spec.Cells[0].MemLimit, spec.HeapMultiples = 0, []float64{r.Heap.Multiple}
		}
		left, err := mustPlan(t, spec).Left(file.Records, Options{})
		require.NoError(t, err)
		assert.Equal(t, r.Status == record.StatusInterrupted, left.Trials == 1, "%+v", r.Config)
	}
}
