package sweep

import (
	"context"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lustre is how Lustre answers when it is mounted without flock.
func lustre(*os.File) error { return syscall.ENOSYS }

// localLocks is a mount whose locks no other machine sees.
func localLocks(*os.File) error { return nil }

func TestASweepNeedsNoLocks(t *testing.T) {
	t.Parallel()
	p, b := mustPlan(t, quickSpec(2, "tl2")), newBench(t)
	b.stopAfter(p, 1)
	b.write(b.text() + `{"schema":1,"sta`)
	assert.Len(t, b.complete(p, Options{locks: lustre}), 2)
	assert.Contains(t, b.notes, "has no locks")
	assert.Equal(t, []string{"results.jsonl"}, b.files())
}

func TestOfTwoSweepsThatNoLockKeepsApartOneStops(t *testing.T) {
	t.Parallel()
	for _, locks := range []func(*os.File) error{lustre, localLocks} {
		p, b := mustPlan(t, quickSpec(2, "tl2")), newBench(t)
		var written string
		_, err := b.run(t.Context(), p, Options{locks: locks, Progress: func(Progress) {
			// While the first sweep has a trial in hand, a second one records that same trial.
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			records, _ := p.Run(ctx, b.path, Options{locks: locks, sysfs: t.TempDir(), Progress: func(now Progress) {
				if now.Done == 1 {
					cancel()
				}
			}})
			require.Len(t, records, 1)
			written = b.text()
		}})
		assert.ErrorContains(t, err, "perhaps by another sweep")
		assert.Equal(t, written, b.text())
		assert.Equal(t, []string{"tl2 1", "tl2 2"}, trialsOf(b.complete(p, Options{locks: locks})))
	}
}

func TestALineThatARivalIsStillWritingIsNotCutOff(t *testing.T) {
	b := newBench(t)
	b.write(`{"schema":1,"sta`)
	f, err := openResults(b.path, lustre, nil)
	require.NoError(t, err)
	defer f.close()
	whole := b.text() + `tus":"ok"}` + "\n"
	b.write(whole)
	assert.ErrorContains(t, f.mend(), "perhaps by another sweep")
	assert.Equal(t, whole, b.text())
}
