package stm

// An accessLog is what a bridge keeps of an attempt under WithProvenance, since an adapted STM
// does not say what a conflict was over. A bridge has no other use for a cell's current
// version, so it holds the latest that was announced for commit and not withdrawn.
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

// announce precedes the STM's commit, since its victims may ask before that has returned.
func (l *accessLog) announce() {
	for i := range l.writes {
		w := &l.writes[i]
		w.displaced = w.cell.swap(w.own)
	}
}

// withdraw follows a commit that failed. A victim may have just loaded an announced version, and a later one that
// has covered it may be withdrawn too and bring it back. So its origin keeps what it displaced.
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

// latestAnnounced returns c's latest version that t does not know to be withdrawn, or the zero Version,
// and when its attempt ended. That is loaded only here: a running one may be discarded at any time, and
// whoever saw that on a second look would miss the version beneath it.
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
