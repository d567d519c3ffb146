package faulty

import (
	"runtime"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A fallback engine claims that nobody starves. A transaction that has lost too often takes a
// token, waits for the others to leave, and runs alone. Most flaws make the claim false.
type fallback struct {
	*engine
	flaw              flaw
	token, running    stm.Word // running counts the attempts that do not have the token
	readers, arrivals stm.Word // only flaws use them
}

const tooManyLosses = 10

func (e *fallback) Traits() stm.Traits {
	traits := e.engine.Traits()
	traits.StarvationFree = true
	return traits
}

func (e *fallback) NewTransaction(t *stm.Thread) stm.Transaction {
	return &fallbackTx{transaction: e.engine.NewTransaction(t).(*transaction), shared: e}
}

type fallbackTx struct {
	*transaction
	shared                     *fallback
	counted, hasToken, reading bool
	arrivalsThen               uint64
	known                      map[*stm.Cell]bool // what the transaction's attempts have opened
}

func (x *fallbackTx) Begin(readOnly bool) {
	t, e := x.thread, x.shared
	if t.Aborts() == 0 {
		x.known = nil
	}
	if x.reading = readOnly; readOnly {
		e.readers.Add(t, 1)
	}
	if e.flaw == youngerReader && readOnly {
		e.arrivals.Add(t, 1)
	} else if e.flaw == youngerReader {
		x.arrivalsThen = e.arrivals.Load(t)
	}
	irrevocable := t.Aborts() >= tooManyLosses && !(e.flaw == politeWriter && !readOnly && e.readers.Load(t) > 0)
	switch {
	case irrevocable && e.flaw == earlySnapshot:
		x.transaction.Begin(readOnly)
		x.takeToken()
		return
	case irrevocable:
		x.takeToken()
	case e.flaw != youngerReader || !readOnly:
		x.enter()
	}
	x.transaction.Begin(readOnly)
}

func (x *fallbackTx) takeToken() {
	t, e := x.thread, x.shared
	t.Await(func() bool {
		x.hasToken = e.token.Load(t) == 0 && e.token.CompareAndSwap(t, 0, 1)
		return x.hasToken
	})
	t.Await(func() bool { return e.running.Load(t) == 0 })
}

func (x *fallbackTx) enter() {
	t, e := x.thread, x.shared
	for free := func() bool { return e.token.Load(t) == 0 }; ; {
		for e.flaw == deafGate && !free() {
			runtime.Gosched()
		}
		t.Await(free)
		e.running.Add(t, 1)
		if x.counted = free(); x.counted {
			return
		}
		e.running.Add(t, ^uint64(0))
	}
}

// learn imitates an engine that would lock, in order, the cells that earlier attempts have opened. It does
// nothing without the flaw learnedLocks.
func (x *fallbackTx) learn(c *stm.Cell) {
	if x.shared.flaw != learnedLocks || x.known[c] || x.thread.Aborts() < tooManyLosses-1 {
		return
	}
	if x.known == nil {
		x.known = map[*stm.Cell]bool{}
	}
	// The flawed engine knows of every cell that has been written. It takes any other cell for one that the
	// earlier attempts missed, and so restarts.
	if x.known[c] = true; x.hasToken && c.Word.Load(x.thread) == 0 {
		x.thread.Abort("unknown-var")
	}
}

func (x *fallbackTx) Read(c *stm.Cell) stm.Version {
	x.learn(c)
	return x.transaction.Read(c)
}

func (x *fallbackTx) Write(c *stm.Cell, draft stm.Draft) stm.Version {
	x.learn(c)
	return x.transaction.Write(c, draft)
}

func (x *fallbackTx) Commit() {
	if e := x.shared; e.flaw == politeWriter && len(x.writes) > 0 && !x.hasToken && e.readers.Load(x.thread) > 0 {
		x.thread.Abort(stm.CauseReadWrite)
	}
	if e := x.shared; e.flaw == youngerReader && len(x.writes) > 0 && e.arrivals.Load(x.thread) != x.arrivalsThen {
		x.thread.Abort(stm.CauseReadWrite)
	}
	x.transaction.Commit()
	x.leave()
	x.known = nil
}

func (x *fallbackTx) Abort() {
	x.transaction.Abort()
	x.leave()
}

func (x *fallbackTx) leave() {
	t, e := x.thread, x.shared
	if x.reading {
		e.readers.Add(t, ^uint64(0))
	}
	if x.counted {
		e.running.Add(t, ^uint64(0))
	}
	if x.hasToken {
		e.token.Store(t, 0)
	}
	x.counted, x.hasToken, x.reading = false, false, false
}
