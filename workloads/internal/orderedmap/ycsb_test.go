package orderedmap

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// The expected numbers are from YCSB's ScrambledZipfianGenerator, set up as CoreWorkload does.
func TestRequestsAreDrawnAsYCSBDrawsThem(t *testing.T) {
	for uniform, want := range map[float64]uint64{
		0: 42439, 0.037: 42439, 0.038: 91481, 0.056: 91481, 0.057: 44356, 0.1: 29960, 0.25: 20917, 0.5: 14271, 0.75: 42248, 0.9: 25774, 0.999: 76372,
	} {
		assert.Equal(t, want, ycsbHash(ycsbRank(uniform))%100_001, "of 100,000 records, from %v", uniform)
	}
	const draws = 100_000
	random, shares := rand.New(rand.NewPCG(1, 2)), make([]float64, 1000)
	for range draws {
		shares[drawScrambled(random, len(shares))] += 1.0 / draws
	}
	for number, want := range map[int]float64{144: 0.0387, 610: 0.0200, 213: 0.0161, 679: 0.0116, 10: 0.0094, 545: 0.0078} {
		assert.InEpsilon(t, want, shares[number], 0.1, "record %d of 1,000", number)
	}
}

// A recordWatch has the records that the latest attempt read and wrote.
type recordWatch struct{ reads, writes int }

func (w *recordWatch) option() stm.Option {
	count := func(n *int) func(stm.Access) {
		return func(a stm.Access) {
			if _, is := a.Value().(*record); is {
				*n++
			}
		}
	}
	return stm.WithObserver(func(*stm.Thread) stm.Observer {
		return stm.Observer{Begin: func(bool) { *w = recordWatch{} }, Read: count(&w.reads), Write: count(&w.writes)}
	})
}

func (w *recordWatch) after(t *testing.T, c workloads.Client, op int, seed int64) recordWatch {
	_, err := c.Do(t.Context(), op, seed, nil)
	require.NoError(t, err)
	return *w
}

func TestEachOperationTouchesItsRecords(t *testing.T) {
	w := new(recordWatch)
	c := newYCSBMap(open(t, "tl2", w.option()), parameters{structure: "btree", keys: 100, perTx: 3, recordSize: 8}).NewClient()
	for op, want := range map[int]recordWatch{ycsbRead: {3, 0}, ycsbUpdate: {0, 3}, ycsbReadModifyWrite: {3, 3}, ycsbInsert: {0, 3}} {
		assert.Equal(t, want, w.after(t, c, op, 1), "operation %d", op)
	}
	c = built(t, "tl2", parameters{keys: 100, rangeLength: 20, perTx: 200, recordSize: 8}, w.option()).NewClient()
	assert.Equal(t, recordWatch{20, 0}, w.after(t, c, opRange, 1))
	assert.Equal(t, recordWatch{0, 200}, w.after(t, c, opOverwrite, 1))
	assert.InDelta(t, 100, w.after(t, c, opLookup, 0x5555_5555).reads, 25, "half of the keys are there")
}

func TestAScanReadsFromOneToAHundredRecords(t *testing.T) {
	w, lengths := new(recordWatch), map[int]bool{}
	c := newYCSBMap(open(t, "tl2", w.option()), parameters{structure: "btree", keys: 2000, perTx: 1, recordSize: 8}).NewClient()
	for seed := range int64(800) {
		lengths[w.after(t, c, ycsbScan, seed).reads] = true
	}
	assert.Len(t, lengths, 100)
	assert.True(t, lengths[1] && lengths[100])
}

func smallYCSB(t *testing.T) *ycsbMap {
	return newYCSBMap(open(t, "none"), parameters{structure: defaultIndex, keys: 2, perTx: 1, recordSize: 16})
}

func TestDamageToYCSBsDataIsFoundByAScanAndByTheCheck(t *testing.T) {
	for want, damage := range map[string]func(*stm.Tx, *ycsbMap){
		"key 0 is missing":              func(tx *stm.Tx, m *ycsbMap) { m.index.Take(tx, 0) },
		"key 1073741823 is missing":     func(tx *stm.Tx, m *ycsbMap) { m.index.Take(tx, m.keyOf(1)) },
		"record 5 there are 16 bytes":   func(tx *stm.Tx, m *ycsbMap) { m.index.Add(tx, 5, 0) },
		"record 5 there are 0 bytes":    func(tx *stm.Tx, m *ycsbMap) { m.index.Add(tx, 5, 2) },
		"0 does not match its checksum": func(tx *stm.Tx, m *ycsbMap) { m.records.row(0).Edit(tx).data[15]++ },
	} {
		m := smallYCSB(t)
		atomically(t, m.mem, func(tx *stm.Tx) { damage(tx, m) })
		_, err := m.Check(t.Context())
		assert.ErrorContains(t, err, want)
		c := m.NewClient().(*ycsbClient)
		atomically(t, m.mem, func(tx *stm.Tx) { c.scanFrom(tx, request{key: 0, scanLength: 3}) })
		_, err = c.found.result()
		assert.ErrorIs(t, err, workloads.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}

func TestAWriteToAnotherRecordCannotMakeUpForALostOne(t *testing.T) {
	m := smallYCSB(t)
	m.NewClient().(*ycsbClient).writes.add(m.keyOf(1), 1)
	_, err := m.Check(t.Context())
	assert.ErrorContains(t, err, "the records show 0 writes, but 1 have committed")
	atomically(t, m.mem, func(tx *stm.Tx) { m.records.overwrite(tx, 0, 1, 0) })
	_, err = m.Check(t.Context())
	assert.ErrorContains(t, err, "not those that were written")
}

func TestAWriteBetweenTheTwoHalvesOfAReadModifyWriteIsFound(t *testing.T) {
	var rival *ycsbClient
	mem := open(t, "tl2", stm.WithObserver(func(*stm.Thread) stm.Observer {
		return stm.Observer{Write: func(a stm.Access) { // as if the engine had opened a newer version than it read
			r := a.Value().(*record)
			r.overwrite(1)
			rival.writes.add(r.id, 1)
		}}
	}))
	m := newYCSBMap(mem, parameters{structure: defaultIndex, keys: 2, perTx: 1, recordSize: 16})
	rival = m.NewClient().(*ycsbClient)
	_, err := m.NewClient().Do(t.Context(), ycsbReadModifyWrite, 1, nil)
	require.NoError(t, err)
	_, err = m.Check(t.Context())
	assert.ErrorContains(t, err, "the records show 1 writes, but 2 have committed")
}

func TestAnInsertAlwaysAddsAKey(t *testing.T) {
	m := smallYCSB(t)
	c := m.NewClient()
	for range chunkRows {
		_, err := c.Do(t.Context(), ycsbInsert, 7, nil) // the same seed draws keys that are taken
		require.NoError(t, err)
	}
	outcome, err := m.Check(t.Context())
	require.NoError(t, err)
	assert.Equal(t, workloads.Number(chunkRows), outcome["inserts"])

	m.records.rows = mostRecords
	_, err = c.Do(t.Context(), ycsbInsert, 7, nil)
	assert.ErrorContains(t, err, "its limit of 100000000 records")
}
