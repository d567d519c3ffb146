package stm

// An accessLog holds an attempt's reads and writes under WithProvenance. A bridge needs them because
// an adapted STM does not say what a conflict was over.
//
// The STM keeps the real versions, so a bridge has no other use for a cell's current version. That
// field therefore holds the latest version that was announced for commit and not withdrawn.
type accessLog struct {
	reads  []ReadEntry
	writes []pendingWrite
}

type pendingWrite struct {
	cell           *Cell
	own, displaced Version
}

func (l *accessLog) reset() { l.reads, l.writes = l.reads[:0], l.writes[:0] }

func (l *accessLog) read(t *Thread, c *Cell, v Version) {
	if t.provenance != nil && v.origin().attempt != t.Attempt() {
		l.reads = append(l.reads, ReadEntry{c, v})
	}
}

func (l *accessLog) write(t *Thread, c *Cell, own Version) {
	if t.provenance != nil {
		l.writes = append(l.writes, pendingWrite{cell: c, own: own})
	}
}

// announce records the attempt's writes in their cells. It precedes the STM's commit, because the
// victims of that commit may look for their rival before the commit has returned.
func (l *accessLog) announce() {
	for i := range l.writes {
		w := &l.writes[i]
		w.displaced = w.cell.swap(w.own)
	}
}

// withdraw takes back the announcements of a commit that failed. A withdrawn version can still be seen
// in two ways. A victim may have just loaded it. Or a later announcement that covered it may be
// withdrawn too, which brings it back. So the version's origin records the version that it displaced.
func (l *accessLog) withdraw() {
	for _, w := range l.writes {
		w.cell.swapBack(w.own, w.displaced)
		o := w.own.origin()
		if o.displaced == nil {
			o.displaced = map[*Cell]Version{}
		}
		o.displaced[w.cell] = w.displaced
	}
}

// latestAnnounced returns c's latest version that t does not know to be withdrawn, or else the zero
// Version. It also returns the moment at which that version's attempt ended.
//
// Callers must not load that moment again. A running attempt may be discarded at any time, and a
// caller that saw this on a second load would miss the version beneath the discarded one.
func latestAnnounced(t *Thread, c *Cell) (Version, moment) {
	for v := c.peek(); v.origin() != nil; v = v.origin().displaced[c] {
		if ended := moment(v.origin().ended.Load()); v.origin().attempt.thread != t && ended != discarded {
			return v, ended
		}
	}
	return Version{}, discarded
}

// replacedRead prefers a rival that has committed to one that is still committing.
func (l *accessLog) replacedRead(t *Thread) (cell *Cell, writer *origin) {
	for _, r := range l.reads {
		switch latest, ended := latestAnnounced(t, r.Cell); {
		case latest == r.Version || ended < t.provenance.began:
		case ended != running:
			return r.Cell, latest.origin()
		case writer == nil:
			cell, writer = r.Cell, latest.origin()
		}
	}
	return cell, writer
}
