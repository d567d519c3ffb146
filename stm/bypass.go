package stm

// A readBypass holds the arguments of Thread.Bypass or of Thread.BypassWhile.
type readBypass struct {
	below uint64 // 0 unless Bypass is in force
	cells *[]*Cell

	entries *[]ReadEntry // nil unless BypassWhile is in force
	counter *Word
	seen    uint64
}

func (b *readBypass) stop() { b.below, b.entries = 0, nil }

// Bypass lets reads skip the call to Transaction.Read, which is most of their
// cost, in an engine whose cells' Words are version numbers. Until the attempt
// ends or Bypass is called again, a read may load the Word, the current version
// and the Word again, and return that version if the Word is unchanged and less
// than below, and the Meta pointer is nil. If log is not nil, it does so only if
// no rival has aborted the attempt, and the cell fits at the end of *log, where
// it puts it. Such a read counts as an [Thread.OpenedForRead].
//
// Every other read goes to Read, as all do once below is 0. Read must still handle
// every case: there is no bypass behind a wrapper (see [Thread.Identify]), or
// while the contention manager needs to hear of each read.
func (t *Thread) Bypass(below uint64, log *[]*Cell) {
	if b := &t.tx.bypass; t.mayBypassReads() {
		b.below, b.cells, b.entries = below, log, nil
	}
}

// A ReadEntry is a read-set entry of an engine that validates by comparing versions.
type ReadEntry struct {
	Cell    *Cell
	Version Version
}

// BypassWhile is [Thread.Bypass] for an engine that logs versions, and knows that its
// log is valid while a counter stands still. If the Meta pointer is nil, a read may
// load the current version, and return it if counter is then still at seen, no rival
// has aborted the attempt, and the entry fits at the end of *log, where it puts it.
// Either method replaces the other, so Bypass(0, nil) ends this one too.
func (t *Thread) BypassWhile(counter *Word, seen uint64, log *[]ReadEntry) {
	if b := &t.tx.bypass; t.mayBypassReads() {
		b.below, b.entries, b.counter, b.seen = 0, log, counter, seen
	}
}

func (t *Thread) mayBypassReads() bool {
	return !t.wrapped && (!t.countsReads || t.tally != nil && !t.wrote)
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
// it in NewTransaction. Write must still handle every case.
func (t *Thread) BypassWrites() { t.bypassesWrites = !t.wrapped }
