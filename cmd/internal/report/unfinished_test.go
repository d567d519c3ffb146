package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/table"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

const unfinishedNote = "Unfinished sweep: trials are missing."

// sweptAs makes each record the repetition that its seed says.
func sweptAs(trial record.Trial, records ...[]record.Record) []record.Record {
	return with(slices.Concat(records...), func(r *record.Record) {
		r.Sweep = new(trial)
		r.Sweep.Repetition = int(r.Config.Seed)
	})
}

func loaded(t *testing.T, v View, files [][]record.Record) *Report {
	var paths []string
	for i, records := range files {
		var lines strings.Builder
		for _, r := range records {
			require.NoError(t, json.NewEncoder(&lines).Encode(r))
		}
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		require.NoError(t, os.WriteFile(paths[i], []byte(lines.String()), 0o666))
	}
	r, err := v.Load(t.Context(), nil, paths...)
	require.NoError(t, err)
	return r
}

func TestAFigureFromAnUnfinishedSweepSaysSo(t *testing.T) {
	coarse, tl2 := six("coarse", 2, 100), six("tl2", 2, 200)
	whole := sweptAs(record.Trial{Plan: "a", Count: 6, FileTrials: 12}, tl2, coarse)
	older := sweptAs(record.Trial{Plan: "a", Count: 6}, tl2, coarse)
	extension := sweptAs(record.Trial{Plan: "b", Count: 6, FileTrials: 18}, coarse[3:], six("norec", 2, 50))
	shard := func(i int) []record.Record {
		return sweptAs(record.Trial{Plan: "a", Count: 2, Shard: fmt.Sprint(i, "/2"), FileTrials: 2}, tl2[i-1:i], coarse[i-1:i])
	}
	for name, c := range map[string]struct {
		files      [][]record.Record
		unfinished bool
	}{
		"finished":                    {[][]record.Record{whole}, false},
		"a trial short":               {[][]record.Record{whole[:11]}, true},
		"a whole cell short":          {[][]record.Record{whole[:6]}, true},
		"beside an earlier copy":      {[][]record.Record{whole, whole[:6]}, false},
		"named twice":                 {[][]record.Record{whole[:6], whole[:6]}, true},
		"older, and finished":         {[][]record.Record{older}, false},
		"older, and a trial short":    {[][]record.Record{older[:11]}, true},
		"every shard":                 {[][]record.Record{shard(1), shard(2)}, false},
		"a shard short":               {[][]record.Record{shard(1)}, true},
		"finished by an extension":    {[][]record.Record{slices.Concat(whole[:9], extension)}, false},
		"finished by another build":   {[][]record.Record{slices.Concat(whole[:9], builtAs("new", extension))}, false},
		"with an unfinished baseline": {[][]record.Record{whole, sweptAs(record.Trial{Plan: "c", Count: 6}, six("medium", 2, 150)[:5])}, true},
	} {
		// The engine that is shown has all its trials, except among the shards.
		r := loaded(t, View{Selection: table.Selection{Engines: []string{"tl2"}, MergeBuilds: true}}, c.files)
		f, err := r.Figure()
		require.NoError(t, err, name)
		latex, err := r.LaTeX()
		require.NoError(t, err, name)
		assert.Equal(t, c.unfinished, slices.Contains(f.Notes, unfinishedNote), name)
		assert.Equal(t, c.unfinished, strings.Contains(latex, `\footnotesize `+unfinishedNote), name)
	}

	r := New(whole[:6])
	assert.Equal(t, []string{"a sweep is unfinished and lacks at least 6 trials, which may be whole cells"}, r.Warnings)
	for _, svg := range drawn(t, r) {
		assert.Contains(t, svg, ">"+unfinishedNote+"<")
	}
}
