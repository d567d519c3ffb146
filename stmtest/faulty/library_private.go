package faulty

import (
	"runtime"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A privatizing library lets a writer's commit return only once every attempt that was running has ended. That is
// quiescence. No write-back or read of a variable that the commit has made private can then be under way.
type privatizing struct{ *library }

func (p privatizing) LoadPrivate(v *variable) stm.Version { return p.valueOf(v) }

func (p privatizing) StorePrivate(v *variable, value stm.Version) {
	p.points.Store(&v.value)
	v.value.Store(&value)
}

// withRunning uses the list of running attempts, if the library keeps one.
func (l *library) withRunning(write bool, use func()) {
	if !l.quiesces {
		return
	}
	if write {
		l.points.Store(&l.running)
	} else {
		l.points.Load(&l.running)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	use()
}

func (l *library) enter(a *attempt) { l.withRunning(true, func() { l.running = append(l.running, a) }) }

func (l *library) leave(a *attempt) {
	l.withRunning(true, func() { l.running = slices.DeleteFunc(l.running, func(other *attempt) bool { return other == a }) })
}

func (l *library) quiesce() {
	var older []*attempt
	ended := func(a *attempt) bool { return !slices.Contains(l.running, a) }
	for l.withRunning(false, func() { older = slices.Clone(l.running) }); len(older) > 0; runtime.Gosched() {
		l.points.Wait()
		l.withRunning(false, func() { older = slices.DeleteFunc(older, ended) })
	}
}
