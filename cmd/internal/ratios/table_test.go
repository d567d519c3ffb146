package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

func TestARatioIsPairedAndAgainstTheBetterBaseline(t *testing.T) {
	var records []record.Record
	for engine, values := range map[string][]float64{mv: {30, 60, 900}, "coarse": {1, 1, 1}, "biased": {2, 2, 2}, "medium": {10, 30, 100}} {
		config, err := workloads.Resolve(short(engine, 2, record.Read))
		require.NoError(t, err)
		for i, v := range values {
			config.Seed = int64(i + 1)
			records = append(records, record.Record{Status: record.StatusOK, Config: config, OpsPerS: &v})
		}
	}
	var out strings.Builder
	require.NoError(t, tabulate(throughputRatios()[:1], records).WriteMarkdown(&out, ""))
	assert.Regexp(t, `traversals off +\| +3\.00 \| +60\.0 \| +30\.0 \|`, out.String())
	assert.NotContains(t, out.String(), "memory of "+adaptive, "an engine that did not run has no figure")

	i := slices.IndexFunc(records, func(r record.Record) bool { return r.Config.STM == mv })
	records[i].Status = record.StatusInvalid
	out.Reset()
	require.NoError(t, tabulate(throughputRatios()[:1], records).WriteMarkdown(&out, ""))
	assert.Regexp(t, `traversals off \| 30\.0 \|\n`, out.String(), "a cell with an invalid trial has no figure")
}
