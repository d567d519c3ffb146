package sweep

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// On SMB a lock on a whole file bars every other descriptor, so a sweep must open none.
func TestASweepUsesOnlyTheDescriptorThatItLocked(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.complete(mustPlan(t, quickSpec(1, "coarse")), Options{})
	b.write(b.text() + `{"schema":1,"sta`)

	opens, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	require.NoError(t, err)
	defer unix.Close(opens)
	opened := func() bool {
		n, _ := unix.Read(opens, make([]byte, 4096))
		return n > 0
	}
	smb := func(f *os.File) error {
		_, err := unix.InotifyAddWatch(opens, f.Name(), unix.IN_OPEN)
		return err
	}
	records, err := b.run(t.Context(), mustPlan(t, quickSpec(1, "coarse", "tl2")), Options{Extend: true, locks: smb})
	require.NoError(t, err)
	assert.Len(t, records, 2, "the report is made from these, not from the file")
	assert.False(t, opened())
	b.text()
	assert.True(t, opened(), "the watch sees a second descriptor")
}
