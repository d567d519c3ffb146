package probe

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// busyUntil is a check that gets on until it has used so many ticks.
func busyUntil(ticks int) Spec {
	return Spec{Huge: true, Run: func(t *T) string {
		for t.Ticks() < ticks && t.Ctx.Err() == nil {
			t.Progress()
		}
		return "done"
	}}
}

func TestWorkThatGetsOnOutlastsTheBackstop(t *testing.T) {
	assert.Equal(t, Outcome{Passed, "done"}, Run(t.Context(), busyUntil(400), Subject{Backstop: 300 * tick}))
}

func TestEndlessWorkIsUndecidedUnlessATimeoutAllowsIt(t *testing.T) {
	o := Run(t.Context(), busyUntil(1<<30), Subject{Backstop: 20 * tick})
	assert.Equal(t, Undecided, o.Kind)
	assert.Contains(t, o.Detail, "a timeout can allow it more")
	assert.Equal(t, Outcome{Passed, "done"}, Run(t.Context(), busyUntil(250), Subject{Backstop: 20 * tick, Timeout: time.Hour}))
}
