package cli

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADryRunOfTheStudyListsEveryFileThatItWrites(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := append(strings.Fields("paper --simulate 2 --quick --only 6 --size tiny -l 1ms --count 1 -o"), dir)
	var stdout, stderr strings.Builder
	require.Zero(t, Run(t.Context(), append(args, "--dry-run"), &stdout, &stderr), stderr.String())
	var listed, written []string
	for _, found := range regexp.MustCompile(`(?m)^would write (.*) \(`).FindAllStringSubmatch(stdout.String(), -1) {
		listed = append(listed, found[1])
	}

	require.Zero(t, Run(t.Context(), args, &stdout, &stderr), stderr.String())
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			written = append(written, path)
		}
		return err
	}))
	assert.ElementsMatch(t, written, listed)
}
