package workloads

import (
	"cmp"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/stmbench7-go/stmbench7/workloads/internal/system"
)

// An entry is one committed operation. In a program's log, the card's seed is the thread's ID and the value is a
// programPlace.
type entry struct {
	order uint64
	card  card // with loggedMark, and with failedMark if it failed
	value int64
}

const (
	failedMark card = 1 << (8 + iota)
	loggedMark
)

func (e entry) result() Result { return Result{Value: e.value, Failed: e.card&failedMark != 0} }

const (
	logChunk   = 512
	entryBytes = int(unsafe.Sizeof(entry{}))
)

// A replayLog has what the threads have committed since the build. On Go's heap, the log would make the collector
// run less often and would count against a memory limit. So it is mapped outside the heap. The system allocates
// each page only when the page is first written.
type replayLog struct {
	entries []entry
	// claimed counts the entries that threads have asked for, a chunk at a time.
	claimed atomic.Int64
}

// newReplayLog has room for maxReplayOps, however the threads share them.
func newReplayLog(threads int) (*replayLog, error) {
	length := maxReplayOps + threads*logChunk
	memory, err := system.MapMemory(length * entryBytes)
	if err != nil {
		return nil, err
	}
	l := &replayLog{entries: unsafe.Slice((*entry)(unsafe.Pointer(&memory[0])), length)}
	// A thread that was given up on may still write, so the log is unmapped only once it is unreachable.
	runtime.AddCleanup(l, system.UnmapMemory, memory)
	return l, nil
}

// overflowed reports whether an operation has been left out.
func (l *replayLog) overflowed() bool { return l.claimed.Load() > int64(len(l.entries)) }

// serialOrder sorts a log that has not overflowed, in place. The result is valid for as long as l is reachable.
func (l *replayLog) serialOrder() []entry {
	entries := slices.DeleteFunc(l.entries[:l.claimed.Load()], func(e entry) bool { return e.card&loggedMark == 0 })
	slices.SortFunc(entries, func(a, b entry) int {
		if a.order == b.order { // only readers share an order, and a program's readers must stay in their thread's order
			return cmp.Compare(a.value, b.value)
		}
		return cmp.Compare(a.order, b.order)
	})
	return entries
}

// A logWriter is one thread's place in the log.
type logWriter struct {
	log  *replayLog
	free []entry // the rest of its chunk
	_    cacheLinePad
}

func (w *logWriter) add(c card, result Result, order uint64) {
	if len(w.free) == 0 {
		if w.log.overflowed() {
			return
		}
		end := w.log.claimed.Add(logChunk)
		if end > int64(len(w.log.entries)) {
			return
		}
		w.free = w.log.entries[end-logChunk : end]
	}
	if result.Failed {
		c |= failedMark
	}
	w.free[0], w.free = entry{order, c | loggedMark, result.Value}, w.free[1:]
}
