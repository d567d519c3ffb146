package filelock

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALockHoldsUnderEveryNameUntilItIsClosed(t *testing.T) {
	t.Chdir(t.TempDir())
	first, err := System(nil).Open("file")
	require.NoError(t, err)
	assert.True(t, first.Locked)
	require.NoError(t, os.Link("file", "link"))

	_, err = os.ReadFile("file")
	require.NoError(t, err, "a reader is not kept out, and closing it does not end the lock")
	for _, name := range []string{"file", "link"} {
		_, err = System(nil).Open(name)
		assert.ErrorIs(t, err, ErrHeld, name)
	}
	require.NoError(t, first.Close())
	second, err := System(nil).Open("link")
	require.NoError(t, err)
	assert.NoError(t, second.Close())
}

func TestOnlyAMissingLockIsPassedOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	failing := func(err error) System { return func(*os.File) error { return err } }
	for _, missing := range []error{syscall.ENOSYS, syscall.EOPNOTSUPP} {
		f, err := failing(missing).Open(path)
		require.NoError(t, err)
		assert.False(t, f.Locked)
		assert.NoError(t, f.Close())
	}
	_, err := failing(syscall.EIO).Open(path)
	assert.ErrorIs(t, err, syscall.EIO)
}
