package all_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// These tests hold the built-in engines to the terms that an outside one gets.

func TestNoEngineImportsAnInternalPackage(t *testing.T) {
	packages := 0
	require.NoError(t, filepath.WalkDir("..", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || entry.Name() == "testdata" || dir == ".." { // stm itself is no engine
			return err
		}
		p, err := build.ImportDir(dir, 0)
		packages++
		for _, imported := range p.Imports {
			assert.NotContains(t, imported+"/", "/internal/", dir)
		}
		return err
	}))
	assert.Greater(t, packages, 8)
}

// A counter is a wrapper that knows nothing of what it wraps.
type counter struct {
	stm.Engine
	reads, writes int
}

type counting struct {
	stm.Transaction
	counts *counter
}

func (c *counter) NewTransaction(t *stm.Thread) stm.Transaction {
	return counting{c.Engine.NewTransaction(t), c}
}

func (x counting) Read(c *stm.Cell) stm.Version {
	x.counts.reads++
	return x.Transaction.Read(c)
}

func (x counting) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	x.counts.writes++
	return x.Transaction.Write(c, draft)
}

func wrap(t *testing.T, v variant) (*stm.Memory, *counter) {
	d, err := stm.Lookup(v.engine)
	require.NoError(t, err)
	c, inner := new(counter), d.New
	d.New = func(s stm.Settings) stm.Engine { c.Engine = inner(s); return c }
	mem, err := d.Open(stm.WithValidation(v.validation))
	require.NoError(t, err)
	return mem, c
}

func TestAWrapperSeesEveryAccess(t *testing.T) {
	forEach(t, variants(), always, func(t *testing.T, v variant) {
		mem, c := wrap(t, v)
		x := new(stm.Var[int])
		require.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			for range 1000 {
				x.Get(tx)
			}
			for range 500 {
				*x.Edit(tx)++
				x.Set(tx, *x.Edit(tx))
			}
			return nil
		}))
		assert.Equal(t, [2]int{1000, 1500}, [2]int{c.reads, c.writes})
		assert.Equal(t, 500, get(t, mem, x))
		assert.Equal(t, 1001, c.reads, "a read-only transaction's too")
	})
}

// The attempt is long enough to be suspected of being a zombie.
func TestAWrappedEngineThatIsNotOpaqueRunsALongAttempt(t *testing.T) {
	forEach(t, variants(), notOpaque, func(t *testing.T, v variant) {
		const reads = 1<<20 + 10_000
		mem, c := wrap(t, v)
		x := new(stm.Var[int])
		assert.Same(t, errBody, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
			for range reads {
				x.Get(tx)
			}
			return errBody
		}))
		assert.Equal(t, reads, c.reads)
	})
}

// undoing is an engine for one thread that writes in place, and yet rolls back.
type undoing struct {
	thread *stm.Thread
	undo   []stm.ReadEntry
}

func (*undoing) Traits() stm.Traits {
	return stm.Traits{Opaque: true, WritesInPlace: true, SingleThreaded: true}
}

func (u *undoing) NewTransaction(t *stm.Thread) stm.Transaction { u.thread = t; return u }
func (u *undoing) Begin(bool)                                   { u.undo = nil }
func (u *undoing) Read(c *stm.Cell) stm.Version                 { return c.Current(u.thread) }
func (u *undoing) Commit()                                      {}

func (u *undoing) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	u.undo = append([]stm.ReadEntry{{Cell: c, Version: draft.From(u.Read(c))}}, u.undo...)
	return u.Read(c)
}

func (u *undoing) Abort() {
	for _, e := range u.undo {
		e.Cell.Publish(u.thread, e.Version)
	}
}

func TestWritingInPlaceIsApartFromNotRollingBack(t *testing.T) {
	mem, err := stm.Definition{New: func(stm.Settings) stm.Engine { return new(undoing) }}.Open()
	require.NoError(t, err)
	vars := make([]stm.Var[int], 100)
	for _, outcome := range []error{nil, errBody} {
		assert.Equal(t, outcome, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
			for i := range vars {
				*vars[i].Edit(tx) += i
			}
			return outcome
		}))
	}
	for i := range vars {
		assert.Equal(t, i, get(t, mem, &vars[i]))
	}
	traits := variant{engine: "coarse"}.open(t).Traits()
	assert.True(t, traits.InPlace && traits.WritesInPlace && traits.NoRollback)
}

// A thread calls the descriptor that an engine has identified, so the count is taken inside one.
type countingItself struct {
	stm.Transaction
	reads, writes int
}

func (x *countingItself) Read(c *stm.Cell) stm.Version {
	x.reads++
	return x.Transaction.Read(c)
}

func (x *countingItself) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	x.writes++
	return x.Transaction.Write(c, draft)
}

type unwrapped struct {
	stm.Engine
	x *countingItself
}

func (e unwrapped) NewTransaction(t *stm.Thread) stm.Transaction {
	e.x.Transaction = e.Engine.NewTransaction(t)
	t.Identify(e.x)
	return e.x
}

func TestEveryNativeEngineInlinesReadsUnlessToldNotTo(t *testing.T) {
	const reads, writes = 2000, 100
	for _, d := range stm.Engines() {
		for _, inline := range []string{"on", "off"} {
			x := new(countingItself)
			mem, err := d.Wrap(func(e stm.Engine) stm.Engine { return unwrapped{e, x} }).Open(stm.WithParams(map[string]string{"inline": inline}))
			require.NoError(t, err)
			vars := make([]stm.Var[int], reads/2)
			for range 2 { // the first time, the Vars are new
				x.reads, x.writes = 0, 0
				require.NoError(t, mem.Atomically(t.Context(), asBody(func(tx *stm.Tx) {
					for i := range reads {
						vars[i%len(vars)].Get(tx)
					}
					for range writes {
						*vars[0].Edit(tx)++
					}
				})))
			}
			if inline == "off" || mem.Library() != nil || d.Name == "dstm2" { // each access of dstm2's enters a monitor
				assert.Equal(t, []int{reads, writes}, []int{x.reads, x.writes}, d.Name)
			} else {
				assert.Less(t, x.reads, reads/10, d.Name)
			}
		}
	}
}
