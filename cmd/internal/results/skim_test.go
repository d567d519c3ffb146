package results

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withOperations = `{"operations":[{"name":"T1","failed":10},{"category":"a b","max_ns":0}],"schema":1,"status":"crashed","config":{"stm":"x","threads":1}}`

func requireSkimsAlike(t *testing.T, text []byte) {
	if len(text) == 0 {
		return
	}
	want, wantErr := decode(text)
	got, err := decode(withoutOperations(text))
	if wantErr != nil {
		require.EqualError(t, err, wantErr.Error(), "%q", text)
		return
	}
	require.NoError(t, err, "%q", text)
	want.Operations, got.Operations = nil, nil
	require.Equal(t, want, got, "%q", text)
}

func TestSkimmingJudgesEveryDamagedByteAlike(t *testing.T) {
	line := []byte(withOperations)
	for i := range bytes.IndexByte(line, ']') + 2 {
		requireSkimsAlike(t, line[:i])
		requireSkimsAlike(t, slices.Concat(line[:i], line[i+1:]))
		for _, b := range []byte("{}[],:\"\\0-x \x01") {
			requireSkimsAlike(t, slices.Concat(line[:i], []byte{b}, line[i:]))
			requireSkimsAlike(t, slices.Concat(line[:i], []byte{b}, line[i+1:]))
		}
	}
}

func TestTheRunnersRecordsAreSkimmed(t *testing.T) {
	text, err := os.ReadFile("testdata/schema1.jsonl")
	require.NoError(t, err)
	line, _, _ := bytes.Cut(text, []byte("\n"))
	assert.Contains(t, string(withoutOperations(line)), `"operations":[],`)
	requireSkimsAlike(t, line)
}

func FuzzSkim(f *testing.F) {
	f.Add([]byte(withOperations))
	f.Fuzz(requireSkimsAlike)
}
