//go:build unix

package outfile

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func content(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("dir", 0o777))
	require.NoError(t, os.Symlink("../page", "dir/link"))
	require.NoError(t, Write("dir/link", []byte("first")))
	require.NoError(t, os.Chmod("page", 0o640))
	require.NoError(t, Write("dir/link", []byte("second")))

	assert.Equal(t, "second", content(t, "page"))
	info, err := os.Stat("page")
	require.NoError(t, err)
	assert.EqualValues(t, 0o640, info.Mode().Perm())
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, entries, 2, "nothing is left beside it")
	assert.NoError(t, Write(os.DevNull, []byte("a device is written, not replaced")))
}

func TestWhatCannotBeWrittenIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	const record = "\ufeff" + `{"schema":1}`
	require.NoError(t, os.WriteFile("results", []byte(record), 0o666))
	require.NoError(t, os.Symlink("results", "link"))
	require.NoError(t, os.Symlink("absent/page", "dangling"))
	for path, want := range map[string]string{
		"results": "would overwrite a results file", "link": "would overwrite a results file", ".": ". is a directory",
		"absent/page": "absent/page: no such file", "dangling": "dangling: no such file",
	} {
		assert.ErrorContains(t, Output("-o", path).Prepare(), want)
		assert.ErrorContains(t, Write(path, nil), want)
	}
	assert.Equal(t, record, content(t, "results"))
}
