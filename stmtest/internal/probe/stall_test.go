package probe

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// lasting is a check that ends once it has used so many ticks, and calls step until then.
func lasting(ticks int, step func(*T)) Spec {
	return Spec{Huge: true, Run: func(t *T) string {
		for t.Ticks() < ticks && t.Ctx.Err() == nil {
			step(t)
		}
		return "done"
	}}
}

func TestWorkThatGetsOnOutlastsTheBackstop(t *testing.T) {
	assert.Equal(t, Outcome{Kind: Passed, Detail: "done"}, Run(t.Context(), lasting(400, (*T).Progress), Subject{Backstop: 300 * Tick}))
}

func TestACrawlIsUndecidedUnlessATimeoutAllowsIt(t *testing.T) {
	crawl := func(t *T) { t.Progress(); time.Sleep(20 * Tick) }
	o := Run(t.Context(), lasting(1<<30, crawl), Subject{Backstop: 100 * Tick})
	assert.Equal(t, Undecided, o.Kind)
	assert.Contains(t, o.Detail, "too slow to finish")
	assert.Equal(t, Outcome{Kind: Passed, Detail: "done"}, Run(t.Context(), lasting(200, crawl), Subject{Backstop: 100 * Tick, Timeout: time.Hour}))
}
