package sim

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
)

func loadText(t *testing.T, text string) (*Model, error) {
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return Load(path)
}

// replaced gives the built-in model's first field of that name another value.
func replaced(field, value string) string {
	at := regexp.MustCompile(`"` + field + `": ([^,\n]+)`).FindSubmatchIndex(defaultFile)
	return string(defaultFile[:at[2]]) + value + string(defaultFile[at[3]:])
}

func TestTheBuiltInModelKnowsEveryEngineAndOperation(t *testing.T) {
	model, err := Load(Default)
	require.NoError(t, err)
	uniform, err := Load(Uniform)
	require.NoError(t, err)
	for _, d := range stm.Engines() {
		assert.True(t, model.HasFactors(d.Name), "%s: renew default.json with stmbench7 calibrate", d.Name)
		assert.Equal(t, 1.0, uniform.Price(d.Name, "oo7", "oo7/default", "T1").Factor)
	}
	assert.Len(t, model.Work["oo7/"+string(oo7.Default)], len(oo7.Operations()))
	assert.NotEqual(t, model.Digest(), uniform.Digest())
}

func TestAModelAsPeopleSaveItIsTheSame(t *testing.T) {
	want, err := Load(Default)
	require.NoError(t, err)
	clean := string(defaultFile)
	for name, text := range map[string]string{
		"from Windows":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"on one line":     strings.ReplaceAll(clean, "\n", ""),
		"with a note":     `{"note": "from the lab",` + clean[1:],
		"another machine": replaced("machine", `"ours`),
	} {
		got, err := loadText(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, want.Digest(), got.Digest(), name)
	}
	changed, err := loadText(t, replaced("move", "123456"))
	require.NoError(t, err)
	assert.NotEqual(t, want.Digest(), changed.Digest())
}

func TestABadModelIsRefusedWithItsCause(t *testing.T) {
	for cause, text := range map[string]string{
		"line 1: not one JSON object":                   "",
		"line 9: not one JSON object":                   replaced("move", "1,5"),
		"not a file from stmbench7 calibrate":           `{"schema": 1}`,
		"it has format 2":                               replaced("stmbench7_model", "2"),
		"field costs_ns.move cannot be string":          replaced("move", `"fast"`),
		"costs_ns.move must be from 0.01":               replaced("move", "-1"),
		"costs_ns.load must be from 0.01":               `{"stmbench7_model": 1}`,
		"costs_ns.slice must be from 10000":             replaced("slice", "5"),
		"work_ns.hash.contains must be from 0.01 to 1e": replaced("contains", "1e300"),
		"larger than the limit of 4 MiB":                strings.Repeat(" ", maxFileBytes+1),
	} {
		_, err := loadText(t, text)
		assert.ErrorContains(t, err, "model.json: "+cause)
	}
	_, err := Load(t.TempDir())
	assert.ErrorContains(t, err, "not a regular file")
	_, err = Load("unifrom")
	assert.ErrorContains(t, err, "no such file (choose default, uniform, or a file")
}

func TestWhatWasNotCalibratedTakesAMedian(t *testing.T) {
	m := Model{
		Work:    map[string]Table{"a": {"x": 1, "y": 10}, "b": {"x": 2}, "c": {"x": 3, "z": 20}},
		Factors: map[string]map[string]Table{"fitted": {"bench": {"x": 4, "y": 5, "w": 6}}},
	}
	assert.Equal(t, Price{1, 4}, m.Price("fitted", "bench", "a", "x"))
	assert.Equal(t, Price{2, 4}, m.Price("fitted", "other", "d", "x"))
	assert.Equal(t, Price{3, 5}, m.Price("fitted", "bench", "a", "unknown"))
	assert.Equal(t, Price{10, 1}, m.Price("outside", "bench", "a", "y"))
}
