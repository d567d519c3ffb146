package orderedmap

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReadSeesEveryByte(t *testing.T) {
	for _, size := range []int{1, 7, 8, 43, ycsbRecordSize} {
		r := newRecord(3, make([]byte, size))
		for i := range r.data {
			r.data[i]++
			_, err := r.read(0, 3, size)
			require.ErrorContains(t, err, "record 3 does not match its checksum", "byte %d of %d", i, size)
			r.data[i]--
		}
		_, err := r.read(0, 4, size)
		assert.ErrorContains(t, err, "in place of record 4")
	}
}

func TestARecordOfAnySizeStaysSoundUnderOverwrites(t *testing.T) {
	for size := 1; size <= 90; size++ {
		r, random := newRecord(3, make([]byte, size)), rand.NewPCG(1, 2)
		for range 30 {
			r.overwrite(random.Uint64())
		}
		_, err := r.read(0, 3, size)
		require.NoError(t, err, "%d bytes", size)
	}
}

func TestAnOverwriteChangesOneOfTenFields(t *testing.T) {
	r, random, all := newRecord(3, make([]byte, ycsbRecordSize)), rand.NewPCG(1, 2), map[int]bool{}
	for range 100 {
		before, changed := r.Clone(), map[int]int{}
		r.overwrite(random.Uint64())
		for i := range r.data {
			if r.data[i] != before.data[i] {
				changed[i/100]++
			}
		}
		require.Len(t, changed, 1)
		for field, bytes := range changed {
			all[field] = true
			require.Greater(t, bytes, 90)
		}
	}
	assert.Len(t, all, 10)
}
