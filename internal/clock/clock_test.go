package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheClockMovesInSmallSteps(t *testing.T) {
	smallest := time.Hour
	for range 1000 {
		before, after := Now(), Now()
		for after == before {
			after = Now()
		}
		smallest = min(smallest, after-before)
	}
	assert.Positive(t, smallest)
	assert.Less(t, smallest, 50*time.Microsecond)
}
