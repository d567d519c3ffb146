package faulty

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// The library is a TL2 with its own variables and retry loop, as an outside STM has, and it is its own
// adapter. It calls its stm.Points, and shows every optional interface: retry is in library_sleep.go,
// privatization is in library_private.go, and the rest are here. Each flaw is a test of l.flaw; read past
// those, and it is sound.
type library struct {
	flaw     flaw
	points   *stm.Points
	quiesces bool
	clock    atomic.Uint64
	serial   sync.Mutex // only a flaw uses it

	mu      sync.Mutex // guards running and every variable's waiters, and is never held across a point
	running []*attempt // only if it quiesces
}

type variable struct {
	lock    atomic.Uint64 // twice the time of the last write, plus one while it is held
	value   atomic.Pointer[stm.Version]
	waiters []*waiter
}

type entry struct {
	v     *variable
	value stm.Version
}

type attempt struct {
	time              uint64
	reads             []*variable
	writes            []entry
	index             map[*variable]int // of writes
	onCommit, onAbort []func()
	limit             time.Duration // of its retry, or 0
}

var (
	errStale = errors.New("a variable is locked or too new")
	errRetry = errors.New("retry")
)

func (l *library) Traits() stm.Traits {
	return stm.Traits{Acquire: stm.Lazy, Reads: stm.Invisible, Progress: stm.Blocking, Opaque: true, RollsBack: l.flaw != keptMutex}
}

func (*library) NewVar(first stm.Version) *variable {
	v := new(variable)
	v.value.Store(&first)
	return v
}

func (l *library) lockOf(v *variable) uint64 {
	l.points.Load(&v.lock)
	return v.lock.Load()
}

func (l *library) valueOf(v *variable) stm.Version {
	l.points.Load(&v.value)
	return *v.value.Load()
}

func (a *attempt) sees(lock uint64) bool { return lock%2 == 0 && lock/2 <= a.time }

func (l *library) Load(a *attempt, v *variable) (stm.Version, error) {
	if i, written := a.index[v]; written {
		return a.writes[i].value, nil
	}
	lock, value := l.lockOf(v), l.valueOf(v)
	if !a.sees(lock) || l.flaw != libraryNoRecheck && l.lockOf(v) != lock {
		a.writes, a.index = nil, nil
		return stm.Version{}, errStale
	}
	a.reads = append(a.reads, v)
	return value, nil
}

func (l *library) Store(a *attempt, v *variable, value stm.Version) error {
	if i, written := a.index[v]; written {
		a.writes[i].value = value
		return nil
	}
	if l.flaw == blindWrite {
		_ = a.reads[lastIndex(a.reads, v)] // where it expects to find the old value
	}
	if a.index == nil {
		a.index = map[*variable]int{}
	}
	a.index[v], a.writes = len(a.writes), append(a.writes, entry{v, value})
	return nil
}

func lastIndex(reads []*variable, v *variable) int {
	i := len(reads) - 1
	for i >= 0 && reads[i] != v {
		i--
	}
	return i
}

func (l *library) Run(readOnly bool, body func(*attempt) error) error {
	return l.RunContext(context.Background(), readOnly, body)
}

func (l *library) RunContext(ctx context.Context, _ bool, body func(*attempt) error) error {
	if l.flaw != keptMutex {
		return l.loop(ctx, body)
	}
	l.points.Lock(&l.serial)
	err := l.loop(ctx, body)
	l.points.Store(&l.serial)
	l.serial.Unlock()
	return err
}

func (l *library) loop(ctx context.Context, body func(*attempt) error) (err error) {
	w, returned := new(waiter), false
	defer func() {
		if w.wake != nil && (returned || l.flaw != staleWaiter) {
			l.dismiss(w, body)
		}
	}()
	err, returned = l.attempts(ctx, w, body), true
	return err
}

func (l *library) attempts(ctx context.Context, w *waiter, body func(*attempt) error) error {
	for a := new(attempt); ctx.Err() == nil; {
		committed, err := l.once(a, body)
		switch {
		case committed:
			if len(a.writes) > 0 {
				l.quiesce()
			}
			call(a.onCommit)
			return err
		case err == errRetry:
			if err := l.sleep(ctx, w, a); err != nil {
				return err
			}
		case err == errStale && l.flaw == lateStore:
			a.reads = nil // the Load that failed has emptied the write set
			runtime.Gosched()
			continue
		case err == errStale || err == nil || l.commitsErrors():
			runtime.Gosched()
		default:
			return err
		}
		a = new(attempt)
	}
	return ctx.Err()
}

func (l *library) commitsErrors() bool { return l.flaw == falseRollback || l.flaw == keptMutex }

// once runs an attempt, and tries to commit it.
func (l *library) once(a *attempt, body func(*attempt) error) (committed bool, err error) {
	l.enter(a)
	defer func() {
		if l.leave(a); !committed {
			call(a.onAbort)
			a.onCommit, a.onAbort = nil, nil
		}
	}()
	l.points.Load(&l.clock)
	a.time = l.clock.Load()
	if err = l.try(a, body); err == nil && l.flaw == earlyHook {
		call(a.onCommit)
		a.onCommit = nil
	}
	return (err == nil || l.commitsErrors() && err != errStale && err != errRetry) && l.commit(a), err
}

func call(hooks []func()) {
	for _, hook := range hooks {
		hook()
	}
}

func (*library) OnCommit(a *attempt, hook func()) { a.onCommit = append(a.onCommit, hook) }
func (*library) OnAbort(a *attempt, hook func())  { a.onAbort = append(a.onAbort, hook) }

func (l *library) try(a *attempt, body func(*attempt) error) (err error) {
	if l.flaw == swallowedPanic {
		defer func() {
			if recover() != nil {
				err = errStale // it takes every panic for a zombie's
			}
		}()
	}
	return body(a)
}

func (l *library) acquire(v *variable) (before uint64, ok bool) {
	before = l.lockOf(v)
	l.points.Store(&v.lock)
	return before, before%2 == 0 && v.lock.CompareAndSwap(before, before+1)
}

func (l *library) release(v *variable, lock uint64) {
	l.points.Store(&v.lock)
	v.lock.Store(lock)
}

func (l *library) tick() uint64 {
	l.points.Store(&l.clock)
	return l.clock.Add(1)
}

func (l *library) publish(w entry, time uint64) {
	l.points.Store(&w.v.value)
	w.v.value.Store(&w.value)
	l.release(w.v, 2*time)
}

func (l *library) commit(a *attempt) bool {
	if len(a.writes) == 0 {
		return true
	}
	var before []uint64
	for _, w := range a.writes {
		lock, ok := l.acquire(w.v)
		if !ok {
			break
		}
		before = append(before, lock)
	}
	changed := func(v *variable) bool {
		if i, own := a.index[v]; own {
			return !a.sees(before[i])
		}
		return !a.sees(l.lockOf(v))
	}
	if len(before) == len(a.writes) {
		if time := l.tick(); !slices.ContainsFunc(a.reads, changed) {
			for _, w := range a.writes {
				l.publish(w, time)
			}
			for _, w := range a.writes {
				l.wake(w.v)
			}
			return true
		}
	}
	for i, lock := range before {
		l.release(a.writes[i].v, lock)
	}
	return false
}

func (l *library) Select(a *attempt, branches ...func(*attempt) error) (err error) {
	for _, branch := range branches {
		reads, hooks, writes, index := len(a.reads), len(a.onCommit), slices.Clone(a.writes), maps.Clone(a.index)
		if err = branch(a); err != errRetry {
			break
		}
		if a.onCommit = a.onCommit[:hooks]; l.flaw == branchUpdates {
			a.reads = append(a.reads[:reads], slices.DeleteFunc(a.reads[reads:], func(v *variable) bool { _, written := a.index[v]; return written })...)
		}
		switch l.flaw {
		case branchWrites:
		case parentWrites:
			a.writes, a.index = nil, nil
		case branchReads:
			a.reads = a.reads[:reads]
			fallthrough
		default:
			a.writes, a.index = writes, index
		}
	}
	return err
}

func (l *library) LoadOutside(v *variable) stm.Version {
	for {
		if lock, value := l.lockOf(v), l.valueOf(v); l.flaw == tornOutside || lock%2 == 0 && l.lockOf(v) == lock {
			return value
		}
		l.points.Wait()
		runtime.Gosched()
	}
}

func (l *library) StoreOutside(v *variable, value stm.Version) {
	before, ok := l.acquire(v)
	for ; !ok; before, ok = l.acquire(v) {
		l.points.Wait()
		runtime.Gosched()
	}
	if l.flaw == unversionedWrite {
		l.publish(entry{v, value}, before/2)
	} else {
		l.publish(entry{v, value}, l.tick())
	}
	if l.flaw != silentWrite {
		l.wake(v)
	}
}
