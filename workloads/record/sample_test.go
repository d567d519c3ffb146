package record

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
// it again: it stands for the files that users already have. Each of the
// sample's values must survive, in its place or in the one that it has moved to.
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
		old, want := leaves(t, []byte(line)), map[string]any{}
		for path, value := range old {
			switch name := strings.TrimPrefix(path, ".config."); name {
			case ".schema":
				want[path] = float64(Schema)
			case ".sweep.build":
				want[".env.build"] = value
			case "cm", "wait", "validation":
				if value != "" {
					want[".config.stm_params."+name] = value
				}
			case "size", "structure", "keys":
				if value != "" {
					want[".config.params."+name] = fmt.Sprint(value)
				}
			case "no_traversals", "no_sms":
				if old[".config.benchmark"] == "oo7" {
					want[".config.params."+strings.TrimPrefix(name, "no_")] = map[any]string{false: "on", true: "off"}[value]
				}
			default:
				want[path] = value
			}
		}
		assert.Subset(t, leaves(t, again), want, "line %d", i+1)
		assert.NotEmpty(t, f.Records[i].EngineKind)

		var upgraded Record
		require.NoError(t, json.Unmarshal(again, &upgraded))
		assert.Equal(t, f.Records[i], upgraded, "line %d, once it has been written again", i+1)
	}
}
