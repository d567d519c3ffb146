package faulty

import (
	"runtime"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A privatizing library lets a commit return only once every attempt that was running has ended. That is
// quiescence. No write-back or read of a variable that the commit has made private can then be under way.
type privatizing struct{ *library }

func (p privatizing) LoadPrivate(v *variable) stm.Version { return p.valueOf(v) }

func (p privatizing) StorePrivate(v *variable, value stm.Version) {
	p.points.Store(&v.value)
	v.value.Store(&value)
}

func (l *library) withRunning(use func()) {
	if l.quiesces {
		l.points.Store(&l.running)
		l.mu.Lock()
		defer l.mu.Unlock()
		use()
	}
}

func (l *library) enter(a *attempt) { l.withRunning(func() { l.running = append(l.running, a) }) }

func (l *library) leave(a *attempt) {
	l.withRunning(func() { l.running = slices.DeleteFunc(l.running, func(other *attempt) bool { return other == a }) })
}

func (l *library) quiesce() {
	var older []*attempt
	for l.withRunning(func() { older = slices.Clone(l.running) }); len(older) > 0; runtime.Gosched() {
		l.points.Wait()
		l.withRunning(func() {
			older = slices.DeleteFunc(older, func(a *attempt) bool { return !slices.Contains(l.running, a) })
		})
	}
}
