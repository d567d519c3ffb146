package faulty

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stmtest"
)

// Each protocol fault is the whole of what is wrong with its engine, and hides
// from any schedule without a preemption.
func TestProtocolFaultsNeedAPreemption(t *testing.T) {
	for fault := range protocolIgnoredLock + 1 {
		found := false
		for _, p := range stmtest.Programs()[:4] {
			engine := fault.definition("protocol", "")
			e, err := stmtest.Explore(t.Context(), engine, p, stmtest.Search{Preemptions: stmtest.NoPreemptions})
			require.NoError(t, err)
			assert.Equal(t, stmtest.Pass, e.Verdict, e)
			e, err = stmtest.Explore(t.Context(), engine, p, stmtest.Search{})
			require.NoError(t, err)
			found = found || e.Verdict != stmtest.Pass
		}
		assert.Equal(t, fault != protocolSound, found, "fault %d", fault)
	}
}
