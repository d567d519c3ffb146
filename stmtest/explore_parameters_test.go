package stmtest_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

// Registering gives such an engine a New, so only one that is not registered has none.
func TestExploreTakesAnUnregisteredEngineWithParameters(t *testing.T) {
	d := stm.Definition{Name: "either", DefaultManager: "backoff", Parameters: func(flags *flag.FlagSet) func(*stm.Definition) error {
		inner := flags.String("inner", "faulty-ignored-lock", "the engine to run")
		return func(d *stm.Definition) error {
			chosen, err := stm.Lookup(*inner)
			d.New = chosen.New
			return err
		}
	}}
	p := scriptOf(t, "wx wy | rx ry")
	assert.Equal(t, stmtest.Pass, explored(t, d, p, stmtest.Search{}).Verdict)

	e := explored(t, d, p, stmtest.Search{}, stm.WithParams(map[string]string{"inner": "faulty-no-recheck"}))
	assert.Contains(t, e.Detail, "load clock", "the engine's words have their names")
	requireReplays(t, d, p, e)
}
