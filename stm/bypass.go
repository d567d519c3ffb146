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

// A Claim is a write lock and its write-set entry in one, for an engine that locks
// a cell by pointing its [Meta] at the entry. Rivals read only Owner, which must
// never change; the rest is the owner's.
type Claim struct {
	Owner *Thread
	Cell  *Cell
	// Own is the private version, or zero while there is none.
	Own Version
	// Replaces is the version number that Own is to succeed. Only the engine uses it.
	Replaces uint64
}

// BypassWrites declares that the engine's [Meta] type is [Claim], so that a repeated
// write can skip the call to Transaction.Write. From now on, a write of t's may
// return the Own of a claim that t owns, if no rival has aborted the attempt. Call
// it in NewTransaction. Write must still handle every case: for one, it takes those
// same steps itself under a Scheduler.
func (t *Thread) BypassWrites() { t.bypassesWrites = !t.explored }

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
