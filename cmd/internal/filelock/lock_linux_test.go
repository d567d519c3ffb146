package filelock

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// SMB refuses to read or write what another descriptor has locked, by either kind of lock.
func TestNoLockCoversTheContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	held, err := System(nil).Open(path)
	require.NoError(t, err)
	defer held.Close()
	reader, err := os.Open(path)
	require.NoError(t, err)
	defer reader.Close()

	content := unix.Flock_t{Type: unix.F_RDLCK, Len: 1 << 50}
	assert.NoError(t, unix.FcntlFlock(reader.Fd(), unix.F_OFD_SETLK, &content))
	assert.NoError(t, unix.Flock(int(reader.Fd()), unix.LOCK_SH|unix.LOCK_NB))
}
