package results

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// leaves lists every value in a JSON document by its path.
func leaves(t *testing.T, text []byte) map[string]any {
	found := map[string]any{}
	var walk func(path string, v any)
	walk = func(path string, v any) {
		switch v := v.(type) {
		case map[string]any:
			for key, inner := range v {
				walk(path+"."+key, inner)
			}
		case []any:
			for i, inner := range v {
				walk(fmt.Sprintf("%s[%d]", path, i), inner)
			}
		default:
			found[path] = v
		}
	}
	var document any
	require.NoError(t, json.Unmarshal(text, &document))
	walk("", document)
	return found
}

// The sample is the output of three sweeps, whose commands it holds. Never write
// it again: it stands for the files that users already have. Fields may be added
// to the record, but each of the sample's must survive.
func TestSchema1OpensWhole(t *testing.T) {
	const path = "testdata/schema1.jsonl"
	f, err := ReadFile(path)
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, Tail{End: int64(len(text))}, f.Tail)
	assert.True(t, Recognize(strings.NewReader(string(text))))

	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	require.Len(t, f.Records, 17)
	for i, line := range lines {
		again, err := json.Marshal(f.Records[i])
		require.NoError(t, err)
		assert.Subset(t, leaves(t, again), leaves(t, []byte(line)), "line %d", i+1)
	}
}
