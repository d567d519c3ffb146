//go:build unix

package outfile

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileIsKnownUnderEveryName(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	require.NoError(t, os.MkdirAll("dir/deep", 0o777))
	for link, target := range map[string]string{"here": ".", "link": "p", "dir/chain": "../link", "down": "dir/deep", "soon": "new", "loop": "loop/loop"} {
		require.NoError(t, os.Symlink(target, link))
	}
	same := func(a, b string) bool { return append(Output("a", a), Output("b", b)...).Conflict() != nil }
	for range 2 { // before and after the file exists
		for _, other := range []string{"p", "./p", dir + "/p", "dir/../p", "dir//../p", "here/p", "link", "dir/chain", "down/../../p", "new/../p", "new/../link"} {
			assert.True(t, same("p", other), other)
		}
		for _, other := range []string{"q", "dir/p", "down/../p", "new/p", "loop", "loop/p", "/"} {
			assert.False(t, same("p", other), other)
		}
		require.NoError(t, Write("p", nil))
	}
	require.NoError(t, os.Link("p", "hard"))
	assert.True(t, same("p", "hard"))
	for _, other := range []string{"./new//p", "soon/p", dir + "/here/new/p"} {
		assert.True(t, same("new/p", other), "%s, in a folder that is yet to be made", other)
	}
}

func TestWhichUsesCanShareAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	f, err := os.Create("p")
	require.NoError(t, err)
	defer f.Close()
	kinds := []struct {
		uses   Uses
		access string
	}{
		{Input("the input", "p"), "read"}, {InputStream("standard input", f), "read"}, {OutputStream("standard output", f), "print"},
		{Folder("the folder", "p"), "fill"}, {Output("the page", "./p"), ""}, {Updated("the results", "p"), ""},
	}
	for _, a := range kinds {
		for _, b := range kinds {
			if err := slices.Concat(a.uses, b.uses).Conflict(); a.access != "" && a.access == b.access {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, a.uses[0].role+" and "+b.uses[0].role+" name the same file")
			}
		}
	}

	device, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer device.Close()
	assert.NoError(t, append(OutputStream("standard output", device), Output("the page", os.DevNull)...).Prepare())
}

func TestPrepareMakesFoldersOnlyIfNothingConflicts(t *testing.T) {
	t.Chdir(t.TempDir())
	uses := slices.Concat(Output("-o", "new/page"), Folder("--figures", "new"), Input("--input", "board"), Updated("results", "r"), Output("unwanted", ""))
	assert.EqualError(t, append(uses, Output("--svg", "./board")...).Prepare(),
		"--input and --svg name the same file (board is ./board), so one would overwrite the other")
	assert.NoDirExists(t, "new")
	require.NoError(t, uses.Prepare())
	assert.DirExists(t, "new")
	assert.Equal(t, map[string]string{"new/page": "-o", "r": "results"}, maps.Collect(uses.Written))
}
