package stm

// Bypass lets reads skip the call to Transaction.Read, which is most of their
// cost, in an engine whose cells' Words are version numbers. Until the attempt
// ends or Bypass is called again, a read may load the Word, the current version
// and the Word again, and return that version if the Word is unchanged and less
// than below, and the Meta pointer is nil. If log is not nil, it does so only if
// no rival has aborted the attempt, and the cell fits at the end of *log, where
// it puts it.
//
// Every other read goes to Read, as all do once below is 0. Read must still handle
// every case: for one, there is no bypass under a manager that counts reads.
func (t *Thread) Bypass(below uint64, log *[]*Cell) {
	switch {
	case t.countsReads:
	case t.explored:
		t.stepwise.below, t.stepwise.log = below, log
	default:
		t.tx.bypassBelow, t.tx.bypassLog = below, log
	}
}

// stepwiseBypass stands in front of the engine under a Scheduler. It takes the
// steps that Var.View inlines, in the same order, with a point before each.
type stepwiseBypass struct {
	Transaction
	thread *Thread
	below  uint64
	log    *[]*Cell
}

func (b *stepwiseBypass) Read(c *Cell) Version {
	if t := b.thread; b.below > 0 && (b.log == nil || len(*b.log) < cap(*b.log)) {
		if word := c.Word.Load(t); word < b.below {
			if v := c.Current(t); c.Word.Load(t) == word && Meta[struct{}](c).Load(t) == nil && b.logs(c) {
				return v
			}
		}
	}
	return b.Transaction.Read(c)
}

func (b *stepwiseBypass) logs(c *Cell) bool {
	if b.log == nil {
		return true
	}
	if b.thread.Attempt().Status(b.thread) == Aborted {
		return false
	}
	*b.log = append(*b.log, c)
	return true
}
