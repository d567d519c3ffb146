package history

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestByValueTellsRepeatedValuesFromAnomalies(t *testing.T) {
	const x, y = 0, 1
	during := func(outcome Outcome, ops ...Op) Attempt { return Attempt{Outcome: outcome, Begin: 1, End: 2, Ops: ops} }
	after := func(ops ...Op) Attempt { return Attempt{Outcome: Committed, Begin: 3, End: 4, Ops: ops} }
	both := during(Committed, Write(x, 1), Write(y, 1))
	for name, c := range map[string]struct {
		history []Attempt
		want    level
	}{
		"each rewrites what the other changes": {[]Attempt{
			during(Committed, Read(x, 0), Read(y, 0), Write(x, 0), Write(y, 1)),
			during(Committed, Read(x, 0), Read(y, 0), Write(y, 0), Write(x, 1)),
		}, neither},
		"a restored value":       {[]Attempt{both, during(Committed, Write(x, 0)), during(Committed, Read(x, 0), Read(y, 1))}, opaque},
		"mixed blind writes":     {[]Attempt{both, during(Committed, Write(x, 0), Write(y, 2)), after(Read(x, 1), Read(y, 2))}, neither},
		"a torn aborted attempt": {[]Attempt{both, during(Aborted, Read(x, 0), Read(y, 1))}, strict},
		"a torn error":           {[]Attempt{both, during(RolledBack, Read(x, 0), Read(y, 1))}, neither},
		"a stale read":           {[]Attempt{both, after(Read(x, 0))}, neither},
		"a write rolled back":    {[]Attempt{during(RolledBack, Write(x, 1), Read(x, 1)), after(Read(x, 0))}, opaque},
		"an own write missed":    {[]Attempt{during(Committed, Write(x, 1), Read(x, 0))}, neither},
	} {
		got, _ := best(CheckByValue, c.history)
		assert.Equal(t, c.want, got, name)
	}
}
