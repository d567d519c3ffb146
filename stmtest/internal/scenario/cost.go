package scenario

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// A cost is what one access, or one transaction, takes.
type cost struct{ nanos, bytes float64 }

// measure repeats work, which makes n accesses, until the CPU clock can tell its cost.
func measure(n int, work func()) cost {
	const enough = 30 * time.Millisecond
	allocated, began, done := probe.Allocated(), owntime.UserCPU(), 0.0
	for batch := 1; owntime.UserCPU()-began < enough; batch *= 2 {
		for range batch {
			work()
		}
		done += float64(batch) * float64(n)
	}
	return cost{float64(owntime.UserCPU()-began) / done, float64(probe.Allocated()-allocated) / done}
}

// confirmed measures up to three times while the result is suspect. A disturbance can only add to a cost, so
// it keeps the least.
func confirmed(n int, work func(), suspect func(cost) bool) cost {
	c := measure(n, work)
	for again := 0; again < 2 && suspect(c); again++ {
		next := measure(n, work)
		c = cost{min(c.nanos, next.nanos), min(c.bytes, next.bytes)}
	}
	return c
}

func growth(t *probe.T) string {
	// Below this, a quadratic cost cannot be told from the effect of caches.
	const leastTop = 100_000
	top := t.Scaled(1_000_000, leastTop)
	t.Sizef("1,000 to %s accesses", probe.Count(top))
	mem, vars := t.Open(), make(probe.Ints, top)
	t.Doing("touching %s Vars in small transactions", probe.Count(top))
	mem.InChunks(probe.Update, top, func(tx *stm.Tx, i int) { vars[i].Set(tx, 1) })
	reading := climb(t, "read", top, func(n int) {
		mem.Alone(probe.Update, func(tx *stm.Tx) { vars[0].Set(tx, probe.Sum(tx, vars[1:n])) })
	})
	updating := climb(t, "update", top, func(n int) {
		mem.Alone(probe.Update, func(tx *stm.Tx) {
			for i := range n {
				vars[i].Set(tx, vars[i].Get(tx)+1)
			}
		})
	})
	return reading + "; " + updating
}

// climb measures transactions of up to top accesses, and stops at the first size
// that shows a cost worse than linear.
//
// Each size is √10 times the last. So if a transaction's cost is quadratic, the cost of one access triples
// from each size to the next. Caches and the collector make a linear cost jump too, but not that far.
func climb(t *probe.T, access string, top int, transact func(n int)) string {
	var (
		first, last cost
		steps       []string
	)
	margin := 20.0
	if t.Traits.Quadratic {
		margin = 2 // there is no false alarm to fear, and each further size takes ten times as long
	}
	rising := func(c cost) bool {
		return c.nanos > max(2000, margin*first.nanos, 1.8*last.nanos) || c.bytes > max(512, 4*first.bytes, 1.8*last.bytes)
	}
	for step, n := 0, 0; n < top; step++ {
		n = min(int(math.Round(math.Pow(10, 3+float64(step)/2))), top)
		t.Doing("one transaction of %s %ss", probe.Count(n), access)
		suspect := func(c cost) bool { return step > 0 && rising(c) }
		c := confirmed(n, func() { transact(n) }, suspect)
		steps = append(steps, fmt.Sprintf("%.0f ns and %.0f B at %s", c.nanos, c.bytes, probe.Count(n)))
		if suspect(c) {
			t.Weakf(t.Traits.Quadratic, "the cost of each %s grows with their number, as with a log that is searched or grows by a fixed step\n%s",
				access, strings.Join(steps, "\n"))
		}
		if last = c; step == 0 {
			first = c
		}
	}
	return fmt.Sprintf("each %s %.0f to %.0f ns", access, first.nanos, last.nanos)
}

// touch reads and then writes each Var, in small transactions, so that the engine
// has attached all that it ever will.
func touch(mem probe.Memory, vars probe.Ints) {
	mem.InChunks(probe.ReadOnly, len(vars), func(tx *stm.Tx, i int) { vars[i].Get(tx) })
	mem.InChunks(probe.Update, len(vars), func(tx *stm.Tx, i int) {
		if i%64 == 0 {
			runtime.Gosched() // so that goroutines which commits start do not pile up on the heap
		}
		vars[i].Set(tx, vars[i].Get(tx)+1)
	})
}

func varSize(t *probe.T) string {
	const most = 512
	n := t.Scaled(100_000, 20_000)
	t.Sizef("%s Vars", probe.Count(n))
	t.Doing("reading and writing %s Vars of 8 bytes in small transactions", probe.Count(n))
	mem := t.Open()
	touch(mem, make(probe.Ints, 100)) // the engine's fixed costs
	before, vars := probe.LiveHeap(), make(probe.Ints, n)
	touch(mem, vars)
	each := (probe.LiveHeap() - before) / int64(n)
	mem.Expect(vars, probe.All(1))
	if each > most {
		t.Failf("each takes %s bytes of live heap, and the limit is %d: the engine's overhead for each object is too large", probe.Count(each), most)
	}
	return fmt.Sprintf("%d bytes for each Var of 8", each)
}

func aftermath(t *probe.T) string {
	n := accesses(t, 1_000_000)
	sizef(t, "%s reads, %s writes", probe.Count(n), probe.Count(n/2))
	mem, vars := t.Open(), make(probe.Ints, n)
	small := func() { mem.Alone(probe.Update, func(tx *stm.Tx) { vars[0].Set(tx, vars[1].Get(tx)) }) }
	t.Doing("small transactions, before the huge one")
	touch(mem, vars)
	heapBefore := probe.LiveHeap()
	before := measure(1, small)

	t.Doing("one transaction of %s reads and %s writes", probe.Count(n), probe.Count(n/2))
	started := probe.GoroutinesStarted()
	mem.Alone(probe.Update, func(tx *stm.Tx) {
		sum := probe.Sum(tx, vars)
		for i := range n / 2 {
			vars[i].Set(tx, sum)
		}
	})
	started = probe.GoroutinesStarted() - started

	t.Doing("after one transaction of %s reads and %s writes", probe.Count(n), probe.Count(n/2))
	slow := func(c cost) bool { return c.nanos > 10*before.nanos }
	after := confirmed(1, small, slow)
	if slow(after) {
		t.Failf("a small transaction takes %.0f ns of CPU time, against %.0f before; does each one clear or scan a log that stayed large?", after.nanos, before.nanos)
	}
	// An engine may keep buffers of a modest size for good. Also, the runtime never frees a goroutine's
	// record, so a burst of goroutines leaves as many records as were alive at once.
	const buffers, goroutineRecord = 2_000_000, 600
	kept, most := max(probe.LiveHeap()-heapBefore, 0), buffers+int64(n)+goroutineRecord*started
	runtime.KeepAlive(small)
	if kept > most {
		t.Failf("the live heap stays %.1f MB larger, and the limit is %.1f: logs or old versions were not given back", float64(kept)/1e6, float64(most)/1e6)
	}
	return fmt.Sprintf("%.1f MB kept; a small transaction %.0f ns before, %.0f after", float64(kept)/1e6, before.nanos, after.nanos)
}
