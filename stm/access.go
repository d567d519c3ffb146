package stm

// Every access starts on the fast path, where one comparison detects all the rare cases (see keys).
// The slow path deals with the rare case, and then runs the same source again, with a scheduling point
// before each load. So an observer sees the code that a plain run executes.
//
// The compiler makes one copy of view and edit for each path. The length of a path's array is a
// constant, so the fast copy has no trace of the scheduling points.
type (
	path     interface{ fastPath | slowPath }
	fastPath [0]struct{}
	slowPath [1]struct{}
)

// view is the read behind Var.View and Var.Get.
func view[T any, P path](tx *Tx, c *Cell) *T {
	var p P
	if len(p) == 0 {
		home := c.owner()
		if home == tx.readsInPlace {
			return valueOf[T](c.peek())
		}
		tx.untilPoll--
		if tx.untilPoll < 0 || home != tx.reads {
			return slowView[T](tx, c)
		}
	}
	stepped := len(p) > 0 && tx.thread.stepped
	// Each condition has its own if statement. The compiler emits more instructions for an && between
	// loads, and every extra instruction delays the next read's cache miss.
	b := &tx.bypass
	if !stepped || tx.below != 0 {
		// The read that Thread.Bypass describes.
		if word := tx.load(stepped, &c.Word); word < tx.below || tx.readMode == readsOwn && word == b.word {
			current := tx.current(stepped, c)
			if tx.load(stepped, &c.Word) != word { // a commit has published since the first load
				goto call
			}
			if tx.meta(stepped, c) != nil {
				goto call
			}
			if log := b.cells; log != nil {
				if !tx.mayOpen(tx.load(stepped, &tx.thread.status)) {
					goto call
				}
				if !tryAppend(log, c) {
					goto call
				}
			}
			tx.opens++
			return valueOf[T](current)
		}
	}
	switch tx.readMode {
	case readsWhile:
		if tx.meta(stepped, c) != nil {
			goto call
		}
		current := tx.current(stepped, c)
		if tx.load(stepped, b.counter) != b.seen {
			goto call
		}
		if !tx.mayOpen(tx.load(stepped, &tx.thread.status)) {
			goto call
		}
		if tryAppend(b.entries, ReadEntry{c, current}) {
			tx.opens++
			return valueOf[T](current)
		}
	case readsRegistered:
		if tx.meta(stepped, c) != nil {
			goto call
		}
		if tx.load(stepped, &c.Word)&b.word == 0 {
			if len(*b.cells) == cap(*b.cells) {
				goto call
			}
			tx.add(stepped, &c.Word, b.word)
			if tx.meta(stepped, c) != nil { // a writer has come, and may have missed the bit
				tx.add(stepped, &c.Word, -b.word)
				goto call
			}
			tryAppend(b.cells, c)
		}
		// A writer aborts this attempt before it replaces the version, so the status is loaded after
		// the version.
		if current := tx.current(stepped, c); tx.mayOpen(tx.load(stepped, &tx.thread.status)) {
			tx.opens++
			return valueOf[T](current)
		}
	case readsIndicated:
		word := tx.load(stepped, &c.Word)
		at, bit := word>>32/64, uint64(1)<<(word>>32%64)
		if uint32(word) != 0 || word == 0 || at >= uint64(len(*b.indicator)) {
			goto call
		}
		shown := &(*b.indicator)[at]
		if before := tx.load(stepped, shown); before&bit == 0 {
			if before == 0 && !tryAppend(b.used, uint32(at)) {
				goto call
			}
			tx.add(stepped, shown, bit)
			if tx.load(stepped, &c.Word) != word { // a writer has come, and may have missed the bit
				tx.add(stepped, shown, -bit)
				goto call
			}
		}
		return valueOf[T](tx.current(stepped, c))
	}
call:
	return valueOf[T](tx.engine.Read(c))
}

// tryAppend adds e to a log that has room for it, and reports whether it had.
func tryAppend[E any](log *[]E, e E) bool {
	n, room := len(*log), (*log)[:cap(*log)]
	if uint(n) >= uint(len(room)) {
		return false
	}
	room[n] = e
	*log = (*log)[:n+1]
	return true
}

// mayOpen reports whether a read may be logged without a call to the engine: no rival has aborted the
// attempt, and its count of opens is not yet due to be reported to the contention manager.
func (tx *Tx) mayOpen(status uint64) bool { return !isAborted(status) && tx.opens < tx.mostOpens }

func slowView[T any](tx *Tx, c *Cell) *T {
	t := tx.prepare(c, blank[T]{tx.thread})
	value := view[T, slowPath](tx, c)
	if read := t.observer.Read; read != nil {
		read(Access{c, versionOf(value), plain[T]{}})
	}
	return value
}

// edit is the write behind Var.Edit.
func edit[T any, P path](tx *Tx, c *Cell) *T {
	var p P
	if len(p) == 0 {
		home := c.owner()
		if home == tx.writesInPlace {
			return valueOf[T](c.peek())
		}
		tx.untilPoll--
		if tx.untilPoll < 0 || home != tx.writes {
			return slowEdit[T](tx, c)
		}
	}
	t := tx.thread
	stepped := len(p) > 0 && t.stepped
	// The write that Thread.BypassAlone describes.
	if mark := tx.mark; mark != 0 {
		if tx.load(stepped, &c.Word) == mark {
			return valueOf[T](tx.current(stepped, c))
		}
		if !c.cloned() {
			value := valueOf[T](tx.current(stepped, c))
			log, ok := t.undo.latest.(*savedValues[T])
			if !ok || log.full() {
				log = logWithRoom[T](&t.undo)
			}
			log.save(value)
			if len(p) > 0 {
				log.observeSave(t, c)
			}
			tx.storeAlone(stepped, &c.Word, mark)
			return value
		}
	}
	// The write that Thread.BypassWrites describes.
	if t.bypassesWrites {
		if claim := (*Claim)(tx.meta(stepped, c)); claim != nil && claim.Owner == t && claim.Own != (Version{}) {
			if !isAborted(tx.load(stepped, &t.status)) {
				return valueOf[T](claim.Own)
			}
		}
	}
	var draft Draft = plain[T]{t}
	if c.cloned() {
		draft = cloned[T]{t}
	}
	if len(p) > 0 {
		draft = t.observedDraft(c, draft)
	}
	own := tx.engine.Write(c, draft)
	t.limbo.confirm(own)
	return valueOf[T](own)
}

func slowEdit[T any](tx *Tx, c *Cell) *T {
	t := tx.prepareWrite(c, blank[T]{tx.thread})
	own := edit[T, slowPath](tx, c)
	t.observeWrite(Access{c, versionOf(own), plain[T]{}})
	return own
}

// overwrite is the write behind Var.Set.
func (tx *Tx) overwrite(c *Cell, draft kind) Version {
	home := c.owner()
	if home == tx.writesInPlace {
		return c.peek()
	}
	tx.untilPoll--
	if tx.untilPoll >= 0 && home == tx.writes {
		return tx.engine.Write(c, draft)
	}
	t := tx.prepareWrite(c, draft)
	own := tx.engine.Write(c, t.observedDraft(c, draft))
	t.observeWrite(Access{c, own, draft})
	return own
}
