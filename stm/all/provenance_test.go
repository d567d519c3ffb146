package all_test

import (
	"context"
	"reflect"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

type labelKey struct{}

// A court runs labelled transactions under provenance, and keeps what each lost to.
type court struct {
	*testing.T
	mem  *stm.Memory
	lost []verdict
}

type verdict struct {
	victim, rival stm.Label
	object        reflect.Type
}

func (c *court) options() []stm.Option {
	return []stm.Option{stm.WithProvenance(), stm.WithObserver(func(t *stm.Thread) stm.Observer {
		return stm.Observer{
			Begin: func(bool) {
				label, _ := t.Context().Value(labelKey{}).(stm.Label)
				t.SetLabel(label)
			},
			End: func(_ bool, lost stm.Conflict) {
				lone := lost.Rival == stm.Attempt{} && c.mem.Traits().LoneRestarts > 0
				if lost.Cause != "" && !lone {
					c.lost = append(c.lost, verdict{t.Attempt().Label(), lost.Rival.Label(), lost.Type})
				}
			},
		}
	})}
}

// run may be called inside another transaction's body.
func (c *court) run(label stm.Label, body func(*stm.Tx) error) (err error) {
	aside(func() { err = c.mem.Atomically(context.WithValue(c.Context(), labelKey{}, label), body) })
	return err
}

func (c *court) commit(label stm.Label, body func(*stm.Tx)) {
	require.NoError(c, c.run(label, func(tx *stm.Tx) error { body(tx); return nil }))
}

func forEachSTM(t *testing.T, test func(*court)) {
	forEach(t, attackersWin(t), always, func(t *testing.T, v variant) {
		c := &court{T: t}
		c.mem = v.open(t, c.options()...)
		test(c)
	})
}

const (
	victim stm.Label = iota + 1
	rival
	bystander
)

func TestProvenanceNamesTheOneThatChangedARead(t *testing.T) {
	forEachSTM(t, func(c *court) {
		var (
			before, after, own, other stm.Var[int]
			contested                 = stm.NewVar("first")
			interrupted               bool
		)
		c.commit(bystander, func(tx *stm.Tx) { before.Set(tx, 1); contested.Set(tx, "earlier"); after.Set(tx, 1) })
		c.commit(victim, func(tx *stm.Tx) {
			before.Get(tx)
			contested.Get(tx)
			after.Get(tx)
			if !interrupted {
				interrupted = true
				c.commit(rival, func(tx *stm.Tx) { contested.Set(tx, "changed") })
				// The rival's thread goes on to other work, and writes the Var once more in vain.
				for range 1000 {
					c.commit(bystander, func(tx *stm.Tx) { *other.Edit(tx)++ })
				}
				assert.Same(c, errBody, c.run(bystander, func(tx *stm.Tx) error { contested.Set(tx, "undone"); return errBody }))
				runtime.GC()
			}
			*own.Edit(tx)++
		})
		assert.Equal(c, []verdict{{victim, rival, reflect.TypeFor[string]()}}, c.lost)
	})
}

func TestProvenanceSeesThroughTheVictimsOwnWrite(t *testing.T) {
	forEachSTM(t, func(c *court) {
		var (
			fresh     stm.Var[int]
			contested stm.Var[float64]
			attempts  int
		)
		c.commit(victim, func(tx *stm.Tx) {
			*fresh.Edit(tx)++
			fresh.Get(tx)
			contested.Get(tx)
			if attempts++; attempts == 1 {
				c.commit(rival, func(tx *stm.Tx) { *contested.Edit(tx)++ })
			}
			*contested.Edit(tx)++
		})
		assert.Equal(c, []verdict{{victim, rival, reflect.TypeFor[float64]()}}, c.lost)
	})
}

func TestProvenanceNamesWhatMadeAZombie(t *testing.T) {
	forEachSTM(t, func(c *court) {
		var (
			x, y     stm.Var[int]
			attempts int
		)
		c.commit(victim, func(tx *stm.Tx) {
			before := x.Get(tx)
			if attempts++; attempts == 1 {
				c.commit(rival, func(tx *stm.Tx) { x.Set(tx, 1); y.Set(tx, 1) })
			}
			if y.Get(tx) != before {
				panic("a state that never existed")
			}
		})
		assert.Equal(c, []verdict{{victim, rival, reflect.TypeFor[int]()}}, c.lost)
	})
}

// An adapted STM cannot be asked to validate, so any commit makes a suspect of a very long attempt.
func TestProvenanceNamesTheCommitThatMadeASuspect(t *testing.T) {
	c := &court{T: t}
	c.mem = variant{engine: "anacrolix"}.open(t, c.options()...)
	var (
		x, unrelated stm.Var[int]
		attempts     int
	)
	c.commit(victim, func(tx *stm.Tx) {
		if attempts++; attempts > 1 {
			return
		}
		c.commit(rival, func(tx *stm.Tx) { unrelated.Set(tx, 1) })
		for {
			x.Get(tx)
		}
	})
	assert.Equal(t, []verdict{{victim: victim, rival: rival}}, c.lost)
}

func TestProvenanceNamesTheHolderOfALock(t *testing.T) {
	eager := []string{"tinystm", "swisstm", "multiversion", "adaptive", "astm", "dstm2", "rstm-eager-visible", "rstm-eager-invisible"}
	forEach(t, under("suicide", eager...), always, func(t *testing.T, v variant) {
		c := &court{T: t}
		c.mem = v.open(t, c.options()...)
		var x stm.Var[bool]
		c.commit(bystander, func(tx *stm.Tx) { x.Set(tx, true) })
		c.commit(rival, func(tx *stm.Tx) {
			x.Edit(tx)
			attempts := 0
			c.commit(victim, func(tx *stm.Tx) {
				if attempts++; attempts == 1 {
					x.Edit(tx)
				}
			})
		})
		assert.Equal(t, []verdict{{victim, rival, reflect.TypeFor[bool]()}}, c.lost)
	})
}

// A fickle engine aborts, naming the cell, at a read that its test picks.
type fickle struct {
	stm.Engine
	armed bool
}

type fickleTx struct {
	stm.Transaction
	*fickle
	thread *stm.Thread
}

func (e *fickle) NewTransaction(t *stm.Thread) stm.Transaction {
	return fickleTx{e.Engine.NewTransaction(t), e, t}
}

func (x fickleTx) Read(c *stm.Cell) stm.Version {
	if x.armed {
		x.armed = false
		x.thread.AbortOn(stm.Conflict{Cause: stm.CauseStale, Cell: c})
	}
	return x.Transaction.Read(c)
}

func TestProvenanceBlamesNoWriterThatEndedBeforeTheAttempt(t *testing.T) {
	d, err := stm.Lookup("tl2")
	require.NoError(t, err)
	e, inner := new(fickle), d.New
	d.New = func(s stm.Settings) stm.Engine { e.Engine = inner(s); return e }
	c, id := &court{T: t}, -1
	c.mem, err = d.Open(append(c.options(), stm.WithThreadIDs(func() int { id++; return id }))...)
	require.NoError(t, err)

	var written, untouched stm.Var[int]
	c.commit(bystander, func(tx *stm.Tx) { written.Set(tx, 1) })
	for _, v := range []*stm.Var[int]{&written, &untouched} {
		e.armed = true
		c.commit(victim, func(tx *stm.Tx) { v.Get(tx) })
	}
	unknown := verdict{victim: victim, object: reflect.TypeFor[int]()}
	assert.Equal(t, []verdict{unknown, unknown}, c.lost)
}

func TestProvenanceKeepsValuesOfEveryShape(t *testing.T) {
	forEachSTM(t, func(c *court) {
		var (
			empty   stm.Var[struct{}]
			bytes   = make([]stm.Var[byte], 40) // enough to share a first version
			pointer = stm.NewVar(new(7))
		)
		c.commit(victim, func(tx *stm.Tx) {
			empty.Edit(tx)
			for i := range bytes {
				*bytes[i].Edit(tx) += byte(i)
			}
			pointer.Set(tx, new(*pointer.Get(tx)+1))
		})
		runtime.GC()
		assert.Equal(c, 8, *get(c.T, c.mem, pointer))
		for i := range bytes {
			assert.Equal(c, byte(i), get(c.T, c.mem, &bytes[i]))
		}
	})
}
