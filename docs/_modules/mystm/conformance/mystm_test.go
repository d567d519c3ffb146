package conformance

import (
	"testing"

	"example.com/mystm"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest"
)

type adapter struct{}

func (adapter) Traits() stm.Traits                  { return stm.Traits{Isolation: stm.Opacity, RollsBack: true} }
func (adapter) NewVar(first stm.Version) *mystm.Var { return &mystm.Var{Value: first} }

func (adapter) Load(tx mystm.Tx, v *mystm.Var) (stm.Version, error) {
	if own, ok := tx[v]; ok {
		return own.(stm.Version), nil
	}
	return v.Value.(stm.Version), nil
}

func (adapter) Store(tx mystm.Tx, v *mystm.Var, version stm.Version) error {
	tx[v] = version
	return nil
}

func (adapter) Run(_ bool, attempt func(mystm.Tx) error) error { return mystm.Atomically(attempt) }

var engine = stm.Definition{Name: "mystm", New: func(s stm.Settings) stm.Engine { return stm.Adapt(s, adapter{}) }}

func TestConformance(t *testing.T) { stmtest.Test(t, engine) }
func BenchmarkMySTM(b *testing.B)  { stmtest.Benchmark(b, engine) }
