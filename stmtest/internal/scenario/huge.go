package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

func build(full oo7.Size) func(*probe.T) string {
	return func(t *probe.T) string {
		parts := func(s oo7.Size) int { return s.Dimensions().Census().Atomics }
		size, room := oo7.Tiny, accesses(t, parts(full))
		for _, s := range oo7.Sizes() {
			if parts(s) <= min(room, parts(full)) {
				size = s
			}
		}
		sizef(t, "%s: %s parts", size, probe.Count(parts(size)))
		t.Doing("building the %s structure in one transaction", size)
		mem := t.Open()
		s, err := oo7.Build(t.Ctx, mem.Memory, oo7.Config{Size: size, Seed: t.Seed})
		t.Must(err)
		t.Doing("checking the %s structure, built in one transaction", size)
		t.Must(s.Check(t.Ctx))
		census, err := s.Census(t.Ctx)
		t.Must(err)
		if want := size.Dimensions().Census(); census != want {
			t.Failf("it has %+v, want %+v", census, want)
		}
		return "the invariants hold"
	}
}

// A scan is a long run of reads.
type scan struct {
	t     *probe.T
	mem   probe.Memory
	reads int
	vars  probe.Ints
}

func reads(t *probe.T) string {
	n := accesses(t, 10_000_000)
	// To stay within a gigabyte or so, an engine with large Vars gets fewer Vars, and reads each several
	// times. The var-size scenario judges their size.
	distinct := n
	for each := bytesPerRead(t, 10_000); each > 120 && distinct >= 10; each /= 10 {
		distinct /= 10
	}
	sizef(t, "%s reads of %s Vars", probe.Count(n), probe.Count(distinct))
	s := scan{t, t.Open(), n, make(probe.Ints, distinct)}

	t.Doing("making %s reads and a write, alone", probe.Count(n))
	out := make(probe.Ints, 1)
	s.mem.Alone(probe.Update, func(tx *stm.Tx) { out[0].Set(tx, 1+s.read(tx, 0, n)) })
	s.mem.Expect(out, probe.All(1))
	if t.Traits.SingleThreaded {
		return "committed; a single-threaded engine has no conflicts"
	}
	for _, at := range []int{0, n / 2, n - 1} {
		if t.Traits.Isolation != stm.SnapshotIsolation { // which allows the write skew
			s.plant(probe.Update, at)
		}
		s.plant(probe.ReadOnly, at)
	}
	return "no planted conflict was missed"
}

// bytesPerRead measures what a Var and its entry in the read set take.
func bytesPerRead(t *probe.T, n int) int64 {
	t.Doing("making %s reads, alone", probe.Count(n))
	mem, before, during := t.Open(), probe.LiveHeap(), int64(0)
	vars := make(probe.Ints, n)
	mem.Alone(probe.Update, func(tx *stm.Tx) {
		probe.Sum(tx, vars)
		during = probe.LiveHeap()
	})
	runtime.KeepAlive(vars)
	return (during - before) / int64(n)
}

// read makes the reads whose numbers are in [from, to), and sums the values.
func (s scan) read(tx *stm.Tx, from, to int) (sum int64) {
	for from < to {
		start := from % len(s.vars)
		run := min(to-from, len(s.vars)-start)
		sum += probe.Sum(tx, s.vars[start:start+run])
		from += run
	}
	return sum
}

// plant runs the scan with a read of x in place of read number at, and has a rival change x after the last
// read. An updater then completes a write skew, and a reader looks for torn state.
func (s scan) plant(mode probe.Mode, at int) {
	t := s.t
	t.Doing("%v makes %s reads, and then a rival overwrites what read number %s saw", mode, probe.Count(s.reads), probe.Count(at+1))
	var (
		x, y                 stm.Var[int64]
		sawX, sawY, rivalSaw int64
	)
	rival := t.Rival(pause, func() {
		s.mem.Commit(probe.Update, func(tx *stm.Tx) {
			rivalSaw = y.Get(tx)
			if x.Set(tx, 1); mode == probe.ReadOnly {
				y.Set(tx, 1)
			}
		})
	})
	s.mem.Commit(mode, func(tx *stm.Tx) {
		if rival.Started() {
			sawX = x.Get(tx) // the long attempt was aborted, which is all that it was for
		} else {
			s.read(tx, 0, at)
			sawX = x.Get(tx)
			s.read(tx, at+1, s.reads)
			rival.Interject()
		}
		if mode == probe.Update {
			y.Set(tx, 1)
		} else if sawY = y.Get(tx); sawX != sawY && !t.Traits.Isolation.AllowsZombies() {
			t.Failf("its body saw the old x and the same rival's new y, though the engine declares %s", t.Traits.Isolation)
		}
	})
	rival.Wait()
	switch {
	case mode == probe.Update && sawX == 0 && rivalSaw == 0:
		t.Failf("both committed, and each missed the other's write (write skew): that read was not validated")
	case mode == probe.ReadOnly && sawX != sawY:
		t.Failf("it committed with the old x and the same rival's new y: that read was not validated")
	}
}

// rollBackThenCommit runs write twice, and after each time tells verify whether it committed.
func rollBackThenCommit(t *probe.T, mem probe.Memory, what string, write func(*stm.Tx), verify func(committed bool)) string {
	detail := "committed; an in-place engine cannot roll back"
	if !t.Traits.NoRollback {
		t.Doing("rolling back %s", what)
		if err := mem.TryAlone(probe.Update, func(tx *stm.Tx) error { write(tx); return probe.ErrRollback }); !errors.Is(err, probe.ErrRollback) {
			t.Failf("the transaction returned %q, want %q", fmt.Sprint(err), probe.ErrRollback)
		}
		verify(false)
		detail = "rolled back, then committed"
	}
	t.Doing("committing %s", what)
	mem.Alone(probe.Update, write)
	verify(true)
	return detail
}

func writes(t *probe.T) string {
	n := accesses(t, 1_000_000)
	what := probe.Count(n) + " writes"
	sizef(t, "%s", what)
	mem, vars := t.Open(), make(probe.Ints, n)
	written := func(i int) int64 { return int64(i + 1) }
	return rollBackThenCommit(t, mem, what, func(tx *stm.Tx) {
		for i := range vars {
			*vars[i].Edit(tx) += written(i)
		}
		for i := range vars {
			if got := vars[i].Get(tx); got != written(i) {
				t.Failf("the transaction reads its own write number %s as %d, want %d", probe.Count(i+1), got, written(i))
			}
		}
	}, func(committed bool) {
		if committed {
			mem.Expect(vars, written)
		} else {
			mem.Expect(vars, probe.All(0))
		}
	})
}

type blob []byte

func (b blob) Clone() blob { return bytes.Clone(b) }

func bigValue(t *probe.T) string {
	n := int(min(64e6*t.Scale, 1e9))
	what := fmt.Sprintf("a value of %.4g MB", float64(n)/1e6)
	t.Sizef("%.4g MB", float64(n)/1e6)
	mem, v := t.Open(), new(stm.Var[blob])
	t.Doing("storing %s", what)
	mem.Alone(probe.Update, func(tx *stm.Tx) { v.Set(tx, bytes.Repeat([]byte{1}, n)) })
	return rollBackThenCommit(t, mem, "an edit of "+what, func(tx *stm.Tx) {
		own := *v.Edit(tx)
		for i := range own {
			if own[i]++; i%(1<<20) == 0 {
				t.Progress()
			}
		}
	}, func(committed bool) {
		want := byte(1)
		if committed {
			want++
		}
		mem.Alone(probe.ReadOnly, func(tx *stm.Tx) {
			if got := v.Get(tx); len(got) != n || bytes.Count(got, []byte{want}) != n {
				t.Failf("afterwards it has %d bytes, of which %d are right; want %d", len(got), bytes.Count(got, []byte{want}), n)
			}
		})
	})
}

func heldVersions(t *probe.T) string {
	const rewrites = 2
	n := accesses(t, 100_000)
	sizef(t, "%s versions", probe.Count(n))
	t.Doing("a reader holds what View returned for %s Vars, while a rival rewrites them all in one transaction, twice", probe.Count(n))
	mem, vars, views := t.Open(), make(probe.Ints, n), make([]*int64, n)
	mem.InChunks(probe.Update, n, func(tx *stm.Tx, i int) { vars[i].Set(tx, int64(i+1)) })
	var reached atomic.Int64 // the rival's furthest write, which a futile retry does not move
	rival := t.Rival(0, func() {
		for round := range rewrites {
			mem.Commit(probe.Update, func(tx *stm.Tx) {
				for i := range vars {
					*vars[i].Edit(tx) += int64(n)
					reached.Store(max(reached.Load(), int64(round*n+i)))
				}
			})
		}
	})
	mem.Commit(probe.ReadOnly, func(tx *stm.Tx) {
		if rival.Started() {
			return
		}
		for i := range vars {
			views[i] = vars[i].View(tx)
		}
		rival.Interject()
		for seen := int64(0); !rival.Finished(5*pause) && reached.Load() > seen; t.Progress() {
			seen = reached.Load()
		}
		for i, view := range views {
			if *view != int64(i+1) {
				t.Failf("its version of Var %s changed from %d to %d, so it was written or reused while held", probe.Count(i), i+1, *view)
			}
		}
	})
	rival.Wait()
	mem.Expect(vars, func(i int) int64 { return int64(i + 1 + rewrites*n) })
	return "none changed"
}
