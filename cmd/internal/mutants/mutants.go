package main

// A mutant is one fault in the shipped code: in file, the one place that reads old reads new.
// A test fails once old is no longer in that file exactly once.
//
// Three known faults are not mutants, because the kit's defaults miss them:
//
//   - A 2plsf writer does not look for readers again after waiting. That takes three goroutines
//     and three preemptions to show, and "make explore" has a program for it.
//   - A dstm2 attempt commits though it was aborted after its last access. It still has a place in
//     a serial order, but its stamp may not show that place. The engine's own test finds it.
//   - A long parts.Log is not cleared. Its buffer is held weakly, so old values stay alive only
//     during a later long transaction. The log's own test finds it.
type mutant struct {
	name string
	// engine is one that the fault makes wrong, with any parameters that it needs for that.
	engine         string
	file, old, new string
}

func mutants() (all []mutant) {
	var engine, file string
	in := func(e, f string) { engine, file = e, "stm/"+f }
	change := func(name, old, new string) { all = append(all, mutant{name, engine, file, old, new}) }
	drop := func(name, statement string) { change(name, statement, "") }
	// swap exchanges two statements on successive lines, of which the second is indented as given.
	swap := func(name, first, second string) { change(name, first+"\n"+second, second+"\n"+first) }

	in("tl2", "tl2/tl2.go")
	change("tl2-no-validation", "if x.gv4 || writeVersion != x.readVersion+1 {", "if false {")
	change("tl2-validation-bound", "writeVersion != x.readVersion+1", "writeVersion > x.readVersion+2")
	change("tl2-snapshot-bound", "Bypass(x.readVersion+1, nil)", "Bypass(x.readVersion+2, nil)")
	change("tl2-read-no-recheck", "word > x.readVersion || c.Word.Load(t) != word", "word > x.readVersion")
	change("tl2-write-no-recheck", "lock.Load(t) == word", "word <= x.readVersion")
	drop("tl2-read-not-logged", "x.reads.Append(c)")
	drop("tl2-own-write-missed", "x.thread.Bypass(0, nil)")
	change("tl2-abort-loses-version", "(x.thread, w.Value.before)", "(x.thread, 0)")
	swap("tl2-clock-before-locks", "x.lockWrites()", "\t\twriteVersion := x.advanceClock()")
	swap("tl2-unlock-before-publish", "w.Cell.PublishRelease(t, w.Value.own)", "\t\t\t\tw.Cell.Word.StoreRelease(t, writeVersion)")
	change("tl2-reader-stamp", "x.stamp = x.readVersion;", "x.stamp = 0;")
	in("tl2:clock=gv4", "tl2/tl2.go")
	change("gv4-shared-time-skips-validation", "if x.gv4 || writeVersion", "if writeVersion")
	change("gv4-loser-keeps-its-time", "return x.clock.Load(t)", "return x.readVersion")
	in("tl2:locks=1", "tl2/tl2.go")
	change("tl2-table-own-lock-conflicts", "} else if !parts.IsOwn(t, word) {", "} else {")
	in("tl2:locks=2", "tl2/tl2.go") // a commit that holds the only lock cannot fail validation
	change("tl2-table-abort-restores-held", "if w.Value.tookLock() {", "if true {")
	in("tl2:locks=1", "tl2/table.go")
	drop("tl2-table-read-inlined", "x.thread.Bypass(0, nil)")
	change("tl2-table-early-unlock", "w.Value.own, writeVersion)\n\t}\n\tfor _, w := range x.writes.Entries {", "w.Value.own, writeVersion)")
	in("tl2:locks=1024", "parts/locktable.go")
	change("lock-table-validates-own-words", "word := l.Of(c).Load(t); invalidates", "word := c.Word.Load(t); invalidates")
	change("lock-table-passes-held", "!IsOwn(t, word)", "!IsHeld(word)")

	in("tinystm", "tinystm/tinystm.go")
	change("tinystm-no-validation", "if stamp != x.snapshot+1 {", "if false {")
	change("tinystm-blind-extension", "x.locks.Validate(t, x.reads.Entries, x.snapshot)\n\t\tx.snapshot = now", "x.snapshot = now")
	change("tinystm-late-clock", "x.snapshot = now", "now = x.clock.Load(t); x.snapshot = now")
	change("tinystm-locks-newer", "case word <= x.snapshot:", "case !parts.IsHeld(word):")
	change("tinystm-abort-keeps-lock", "StoreRelease(x.thread, w.before)", "CompareAndSwap(x.thread, parts.HeldBy(x.thread, 0), w.before)")
	in("tinystm:locks=1", "tinystm/tinystm.go")
	change("tinystm-table-extension-inlines", "if x.locks == nil {", "if true {")
	drop("tinystm-table-abort-keeps-sharers", "x.sharers.Reset()")
	in("tinystm:locks=1", "tinystm/table.go")
	change("tinystm-table-takes-other-var", "w.cell == c {", "true {")
	change("tinystm-table-read-no-recheck", "lock.Load(t) == word {", "true {")
	change("tinystm-table-misses-own-write", "sharer != nil {", "false {")
	change("tinystm-table-early-unlock", "x.locks.Publish(t, sharer.Cell,", "defer x.locks.Publish(t, sharer.Cell,")

	in("norec", "norec/norec.go")
	change("norec-read-checks-once", "for x.sequence.Load(t) != x.snapshot {", "if x.sequence.Load(t) != x.snapshot {")
	change("norec-commit-tries-once", "for !x.sequence.CompareAndSwap(", "if !x.sequence.CompareAndSwap(")
	change("norec-odd-snapshot", "return now%2 == 0", "return true")
	change("norec-no-reload", "x.validate()\n\t\tv = c.Current(t)", "x.validate()")

	in("swisstm", "parts/swiss/swiss.go")
	change("swiss-no-read-locks", "if x.Writes() > 0 {", "if false {")
	change("swiss-acquires-newer", "if claim.Replaces > x.snapshot {", "if false {")
	change("swiss-any-lock-is-own", "!x.readsLocked || claim == nil || claim.Owner != t", "claim == nil")
	change("swiss-abort-keeps-read-locks", "if x.readsLocked {", "if false {")

	in("multiversion", "multiversion/snapshot.go")
	change("multiversion-delivery-bound", "announced <= stamp", "announced < stamp")
	change("multiversion-no-clock-recheck", "now = clock.Load(t); now == x.snapshot", "now == x.snapshot")
	change("multiversion-snapshot-bound", "readers[i].snapshot < claim.Replaces", "readers[i].snapshot <= claim.Replaces")
	in("multiversion", "multiversion/irrevocable.go")
	change("multiversion-ignores-token", "if holder == 0 || x.ticket.Held() {", "if holder == 0 || true {")
	change("multiversion-never-irrevocable", "return x.lost >= starvedAt && ", "return false && ")
	in("multiversion", "multiversion/multiversion.go")
	change("multiversion-abort-keeps-token", "x.updater.Abort()\n\tx.ticket.Release()", "x.updater.Abort()")

	in("adaptive", "multiversion/gate.go")
	change("adaptive-passes-readers", "if presence == 0 || ", "if presence&updating == 0 || ")
	change("adaptive-looks-before-showing", "v.presence.Store(t, role)\n\tturn := v.turn.Load(t)", "turn := v.turn.Load(t)\n\tv.presence.Store(t, role)")
	drop("adaptive-spares-updaters", "t.Kill(conflict)")
	in("adaptive", "multiversion/adaptive.go")
	drop("adaptive-loses-first-writes", "t.WriteThrough(claim.Cell, claim.Own)")
	change("adaptive-keeps-write-locks", "x.updater.Abort() //", "//")
	change("adaptive-stale-mark", "x.alone = x.engine.clock.Add(t, 1)", "x.alone = max(x.engine.clock.Load(t), 1)")
	in("adaptive", "parts/swiss/swiss.go")
	change("adaptive-upgrades-blindly", "x.validate()\n\t\tx.reads.Reset()", "x.reads.Reset()")

	in("2plsf", "twoplsf/twoplsf.go")
	change("2plsf-reader-looks-once", "if arrived {", "if false {")
	change("2plsf-ignores-readers", "for x.oldestReader(free>>numberShift) != nil {", "for false {")
	change("2plsf-nobody-dies", "theirs != 0 && theirs < x.timestamp", "false")
	change("2plsf-rereader-passes-writer", "again && word&pending != 0", "again")
	in("2plsf", "twoplsf/indicator.go")
	change("2plsf-forgets-neighbours", "word.Store(t, before|bit)", "word.Store(t, bit)")

	in("dctl", "dctl/dctl.go")
	change("dctl-commits-at-the-clock", "x.release(x.clock.Load(t) + 1)", "x.release(x.clock.Load(t))")
	change("dctl-abort-restores-time", "x.release(x.clock.Add(x.thread, 1))", "x.clock.Add(x.thread, 1); x.release(x.newest >> threadBits)")
	change("dctl-abort-leaves-clock", "x.release(x.clock.Add(x.thread, 1))", "x.release(x.clock.Load(x.thread) + 1)")
	drop("dctl-no-validation", "parts.ValidateOwn(t, x.reads.Entries, x.newest, x.own)")
	change("dctl-threads-share-a-number", "x.self = number", "x.self = 1")
	change("dctl-never-irrevocable", "t.Aborts() >= x.mostAborts", "false")
	change("dctl-writer-looks-once", "x.giveWay(c, stm.CauseWriteWrite) //", "//")
	in("dctl", "dctl/irrevocable.go")
	drop("dctl-irrevocable-passes-writers", "\t\tx.awaitFree(c, stm.CauseReadWrite)")
	change("dctl-keeps-read-locks", "StoreRelease(x.thread, nil)", "Load(x.thread)")

	in("dstm2", "dstm2/dstm2.go")
	drop("dstm2-reader-unlisted", "h.addReader(x.self)")
	change("dstm2-dead-reader-goes-on", "t.CheckAlive() // after the load", "//")
	change("dstm2-dead-writer-goes-on", "t.CheckAlive() // as in Read", "//")
	change("dstm2-passes-aborted-writer", "if status == stm.Over {\n\t\t\th.writer", "if status != stm.Active {\n\t\t\th.writer")
	change("dstm2-writes-under-aborted-reader", "case h.hasReaderBut(x.self):", "case false:")
	change("dstm2-no-shadow-copy", "own = t.WriteInPlace(c, draft)", "own = c.Current(t)")
	change("dstm2-spares-readers", "if status == stm.Active {", "if false {")
	in("dstm2", "dstm2/header.go")
	change("dstm2-takes-a-running-place", "!other.isRunning(reader.by.thread)", "true")
	change("dstm2-no-monitor", "for !c.Word.CompareAndSwap(t, 0, 1) {", "for false {")

	in("astm", "rstm/astm.go")
	change("astm-lazy-never-acquires", "x.invisible.Commit()", "x.acquired = len(x.writes.Entries)\n\tx.invisible.Commit()")
	in("astm", "rstm/rstm.go")
	change("astm-lazy-misses-own-write", "if w.lazy {", "if w.engine.acquire == stm.Lazy {")

	in("rstm-eager-invisible", "rstm/rstm.go")
	change("rstm-installs-over-newer", "if c.Current(t) != loc.old {", "if false {")
	in("rstm-lazy-invisible", "rstm/rstm.go")
	change("rstm-tidies-aborted", "w.tidy(c, loc, status == stm.Sealed)", "w.tidy(c, loc, true)")
	in("rstm-eager-invisible", "rstm/invisible.go")
	change("rstm-passes-active-owner", "status == stm.Active || status == stm.Sealed", "status == stm.Sealed")
	change("rstm-counter-ignored", " || x.counted && x.commits.Load(t) != x.validAt {", " {")
	in("rstm-eager-visible", "rstm/visible.go")
	change("rstm-reader-looks-once", "x.register(c)\n\t\tx.settle(c, cause)", "x.register(c)")
	change("rstm-dead-reader-goes-on", "t.CheckAlive() // after the load", "//")
	in("coarse", "lock/lock.go")
	change("coarse-reader-takes-no-lock", "x.scheme.lock(x, readOnly)", "if !readOnly { x.scheme.lock(x, false) }")
	in("biased", "lock/lock.go")
	change("biased-writer-shares", "b.mu, !readOnly)", "b.mu, false)")
	change("biased-reader-leaves-early", "x.hold = x.thread.LockBiased(^stm.LockSet(0), b.mu, !readOnly)", "if x.hold = x.thread.LockBiased(0, b.mu, !readOnly); readOnly { b.unlock(x); return }")
	in("biased", "biased.go")
	change("biased-reader-stays-counted", "mu.mu.RUnlock(hold.slot)", "if hold.slot == nil { mu.mu.RUnlock(nil) }")

	in("tinystm", "parts/lock.go")
	change("validation-bound", "word > snapshot && ", "word > snapshot+1 && ")
	change("validation-passes-held", "!IsOwn(t, word) {", "!IsHeld(word) {")
	in("tl2", "parts/table.go")
	change("table-trusts-hash", "e.Cell == c {", "e.Cell != nil {")
	change("table-loses-first", "if slot != 0 {", "if uint32(slot) > 1 {")
	in("tl2", "parts/log.go")
	change("log-not-cleared", "l.Entries[i] = zero", "_ = zero")

	in("tl2", "access.go")
	change("inlined-read-no-recheck", "if tx.load(stepped, &c.Word) != word { // a commit", "if false { //")
	change("inlined-read-bound", "word < tx.below", "word <= tx.below")
	in("norec", "access.go")
	change("inlined-read-ignores-counter", "if tx.load(stepped, b.counter) != b.seen {", "if false {")
	in("rstm-eager-visible", "access.go")
	change("inlined-registration-looks-once", "if tx.meta(stepped, c) != nil { // a writer", "if false { //")
	change("inlined-dead-reader-goes-on", "current := tx.current(stepped, c); tx.mayOpen(tx.load(stepped, &tx.thread.status)) {", "current := tx.current(stepped, c); true {")
	in("2plsf", "access.go")
	change("inlined-arrival-looks-once", "if tx.load(stepped, &c.Word) != word { // a writer", "if false { //")
	change("inlined-read-passes-writer", "uint32(word) != 0 || ", "")
	in("swisstm", "access.go")
	change("inlined-write-any-owner", "claim.Owner == t && ", "")
	in("adaptive", "access.go")
	drop("inlined-write-not-saved", "log.save(value)")
	change("inlined-write-saves-shallowly", "if !c.cloned() {", "if true {")
	drop("inlined-write-not-marked", "tx.storeAlone(stepped, &c.Word, mark)")
	in("2plsf", "undo.go")
	drop("undo-not-restored", "*segment[i].at = segment[i].old")
	in("2plsf", "loop.go")
	change("undo-after-unlock", "if t.undo.inUse {\n\t\tt.undo.restore(t)\n\t}\n\tt.engine.Abort()", "t.engine.Abort()\n\tt.undo.restore(t)")
	in("rstm-eager-visible", "status.go")
	change("seal-ignores-abort", "t.number|uint64(Sealed)) {", "t.number|uint64(Sealed)) && false {")
	in("tl2", "draft.go")
	change("edit-does-not-clone", "if !recycler || !d.thread.memory.recycles {\n\t\tdetach(own)", "if !recycler || !d.thread.memory.recycles {")
	in("tl2", "thread.go")
	change("poll-ignores-context", "t.checkContext()\n\tif t.contender", "if t.contender")
	in("anacrolix", "zombie.go")
	change("zombie-error-stands", "if !sound && ", "if false && !sound && ")
	in("anacrolix", "bridge.go")
	change("bridge-validates-with-writes", "b.answer = nil\n\tb.undo()", "b.answer = nil")
	change("bridge-copies-twice", "if b.writes.has(c, loaded) {", "if false {")
	return all
}
