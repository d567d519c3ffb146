//go:build race

package stmtest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheRunStopsAtTheFirstRace(t *testing.T) {
	t.Parallel()
	out, passed := goTest(t, "racy", "-test.v", "-test.run=^TestSubject$")
	assert.False(t, passed)
	assert.Equal(t, 1, strings.Count(out, "--- FAIL: TestSubject/"), out)
	assert.Contains(t, out, "leftovers: skipped: the run stopped at the data race in ")
	assert.Less(t, len(out), 100_000)
}
