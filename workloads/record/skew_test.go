package record

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ran describes an operation whose finished ones took median, and whose unfinished took age.
func ran(category string, finished, unfinished uint64, median, age time.Duration) OperationStats {
	return OperationStats{
		Category: category, Counts: Counts{Succeeded: finished, Unfinished: unfinished},
		P50NS: int64(median), TotalNS: int64(finished)*int64(median) + int64(unfinished)*int64(age),
	}
}

// timedRecord is that of a run on two cores. Each operation is a category of its own.
func timedRecord(operations ...OperationStats) Record {
	r := Record{Status: StatusOK, Env: Env{Cores: 2, GOMAXPROCS: 2}, Operations: operations}
	for _, op := range operations {
		op.Name = op.Category
		r.Categories = append(r.Categories, op)
		r.Ops.Succeeded, r.Ops.Unfinished = r.Ops.Succeeded+op.Succeeded, r.Ops.Unfinished+op.Unfinished
	}
	return r
}

func TestSkew(t *testing.T) {
	const (
		long, short = "long traversal", "short operation"
		µs, ms      = time.Microsecond, time.Millisecond
	)
	for name, c := range map[string]struct {
		record Record
		skewed bool
	}{
		"all finished":                      {timedRecord(ran(long, 50, 0, 20*ms, 0), ran(short, 950, 0, 10*µs, 0)), false},
		"two in flight":                     {timedRecord(ran(long, 5, 2, 100*ms, 50*ms), ran(short, 950, 0, 10*µs, 0)), false},
		"long traversals pile up":           {timedRecord(ran(long, 30, 43, 20*ms, 500*ms), ran(short, 2500, 21, 10*µs, 5*ms)), true},
		"a costly short operation piles up": {timedRecord(ran(short, 100, 900, 200*µs, 500*ms), ran(short, 19000, 0, 2*µs, 0)), true},
		"all wait alike, long ones longest": {timedRecord(ran(long, 3, 56, 600*ms, 600*ms), ran(short, 494, 587, 600*ms, 600*ms)), true},
		"a fair queue":                      {timedRecord(ran(long, 100, 50, 500*ms, 250*ms), ran(short, 1900, 950, 500*ms, 250*ms)), false},
		"cheap ones pile up":                {timedRecord(ran(long, 100, 0, 20*ms, 0), ran(short, 1900, 900, 10*µs, ms)), false},
		"one operation alone":               {timedRecord(ran(long, 4, 1023, 60*ms, 100*ms)), false},
		"one never gets through":            {timedRecord(ran(long, 0, 1, 0, 990*ms), ran(long, 50, 0, 10*ms, 0), ran(short, 950, 0, 10*µs, 0)), true},
		"too short to reach its rare ones":  {timedRecord(ran(long, 1, 0, 700*ms, 0), ran(long, 0, 0, 0, 0), ran(long, 0, 0, 0, 0), ran(long, 0, 0, 0, 0), ran(short, 300, 0, ms, 0)), true},
		"a rare one that would not matter":  {timedRecord(ran(long, 50, 0, 20*ms, 0), ran(long, 0, 0, 0, 0), ran(short, 950, 0, 10*µs, 0)), false},
		"nothing finished":                  {timedRecord(ran(long, 0, 64, 0, time.Second)), false},
		"no detail":                         {Record{Status: StatusOK, Ops: Counts{Succeeded: 5, Unfinished: 500}}, false},
	} {
		factor, skewed := c.record.skew()
		assert.Equal(t, c.skewed, skewed, "%s: %v", name, factor)
		assert.Positive(t, factor, name)

		drained := c.record
		drained.DrainS = new(0.0)
		_, skewed = drained.skew()
		assert.False(t, skewed, "%s, from a run that finished what it dealt", name)

		c.record.Config.Ops = 1000
		_, skewed = c.record.skew()
		assert.False(t, skewed, "%s, as fixed work", name)
	}
}

func TestAnUpgradeSaysWhetherARunWasSkewed(t *testing.T) {
	cutOff := timedRecord(ran("long traversal", 30, 43, 20*time.Millisecond, time.Second), ran("short operation", 2500, 0, time.Microsecond, 0))
	for schema, want := range map[int]bool{1: true, Schema: false} {
		cutOff.Schema = schema
		text, err := json.Marshal(cutOff)
		require.NoError(t, err)
		var read Record
		require.NoError(t, json.Unmarshal(text, &read))
		assert.Equal(t, want, read.Skewed)
		assert.Equal(t, want, read.Skew > mostSkewPiledUp)
	}
}
