package stm

// A readMode says which bypass of reads is in force.
type readMode uint8

const (
	readsBelow readMode = iota // as far as Thread.Bypass allows
	readsOwn
	readsWhile
	readsRegistered
	readsIndicated
)

// A readBypass holds the arguments of the bypass that is in force. The fields of the other bypasses
// are stale.
type readBypass struct {
	cells *[]*Cell // the log of Bypass or BypassRegistered
	word  uint64   // the own of BypassOwn, or the bit of BypassRegistered

	entries *[]ReadEntry
	counter *Word
	seen    uint64

	indicator *[]Word
	used      *[]uint32
}

// Bypass lets reads skip the call to Transaction.Read, which is most of their cost. It is for an
// engine whose cells' Words are version numbers. For example, Bypass(snapshot+1, log) inlines each
// read of an unlocked cell that is no newer than the snapshot.
//
// Until the attempt ends or Bypass is called again, a read may load the cell's Word, its current
// version and its Word again. The read returns that version if all of these hold:
//
//   - The Word is unchanged, and less than below.
//   - The cell's Meta pointer is nil.
//   - Either log is nil, or no rival has aborted the attempt and *log has spare capacity.
//
// If log is not nil, the read appends the cell to *log. An inlined read counts as a call of
// [Thread.OpenedForRead].
//
// Every other read goes to Read, and so a below of 0 sends all reads there. Read must still handle
// every case. There is no bypass behind a wrapper (see [Thread.Identify]), or under the parameter
// inline=off, or if the contention manager needs to hear of each read.
//
// Each of the methods that bypass reads replaces the others, so Bypass(0, nil) ends any of them.
//
// Every bypass is the engine's own choice, because a cache in front of all engines would hide the cost
// of their write sets.
func (t *Thread) Bypass(below uint64, log *[]*Cell) {
	if tx := t.tx; t.bypassesReads {
		tx.readMode, tx.below, tx.bypass.cells = readsBelow, below, log
	}
}

// BypassOwn is [Thread.Bypass] for an engine whose Words also name their last writer. A read also
// accepts a Word that equals own, such as the Word left by the thread's own latest commit.
func (t *Thread) BypassOwn(below, own uint64, log *[]*Cell) {
	if tx := t.tx; t.bypassesReads {
		tx.readMode, tx.below, tx.bypass.word, tx.bypass.cells = readsOwn, below, own, log
	}
}

// A ReadEntry is a read-set entry of an engine that validates by comparing versions.
type ReadEntry struct {
	Cell    *Cell
	Version Version
}

// BypassWhile is [Thread.Bypass] for an engine that logs versions, and knows that its log is valid for
// as long as a counter does not change. NOrec's sequence lock is such a counter.
//
// If the cell's Meta pointer is nil, a read may load the current version. The read logs and returns
// that version if counter then still equals seen, no rival has aborted the attempt, and *log has spare
// capacity.
func (t *Thread) BypassWhile(counter *Word, seen uint64, log *[]ReadEntry) {
	if tx, b := t.tx, &t.tx.bypass; t.bypassesReads {
		tx.readMode, tx.below, b.entries, b.counter, b.seen = readsWhile, 0, log, counter, seen
	}
}

// BypassRegistered is [Thread.Bypass] for a visible reader, which registers by setting its own bit in
// the cell's Word.
//
// A read may return the current version of a cell that has the bit, if the Meta pointer is nil and no
// rival has aborted the attempt. If the cell lacks the bit and *log has spare capacity, the read may
// first add the bit and load Meta again. If Meta is still nil, the read appends the cell to *log.
// Otherwise a writer has come, so the read removes the bit and goes to Read.
func (t *Thread) BypassRegistered(bit uint64, log *[]*Cell) {
	if tx := t.tx; t.bypassesReads {
		tx.readMode, tx.below, tx.bypass.word, tx.bypass.cells = readsRegistered, 0, bit, log
		t.showOpens()
	}
}

// BypassIndicated is [Thread.Bypass] for a reader that shows its read locks in a bitmap of its own, as
// in 2PLSF. It does nothing if a contention manager applies. The top half of a cell's Word is the
// index of the cell's bit in the bitmap, or 0 if the cell has no index. The bottom half is 0 unless
// the cell has a writer.
//
// A read may return the current version of a cell that has no writer, once the cell's bit is set. The
// read may set the bit itself, and clears the bit again if the Word has changed meanwhile. Before the
// read sets the first bit in an element of *bitmap, it appends the element's index to *used. If *used
// has no spare capacity, the read goes to Read.
func (t *Thread) BypassIndicated(bitmap *[]Word, used *[]uint32) {
	if tx := t.tx; t.bypassesReads && t.contender == nil {
		tx.readMode, tx.below, tx.bypass.indicator, tx.bypass.used = readsIndicated, 0, bitmap, used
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

// BypassWrites declares that the engine's [Meta] type is [Claim], so that a repeated write can skip
// the call to Transaction.Write. If a cell's Meta points to a claim that t owns, and no rival has
// aborted the attempt, a write may return the claim's Own. Call BypassWrites in NewTransaction. Write
// must still handle every case.
func (t *Thread) BypassWrites() { t.bypassesWrites = true }
