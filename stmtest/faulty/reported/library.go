package reported

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stmbench7-go/stmbench7/stm"
)

// The library is an STM with its own variables and retry loop, and it is its own adapter. Like most
// of the STMs whose faults it carries, it keeps a journal and checks it only at the end. So it is
// strictly serializable but not opaque, and a transaction can starve.
//
//  1. Every write makes a new box, so a box's address serves as its version number.
//  2. An attempt claims a variable at its first write, and restarts if a rival has the claim.
//     Only the owner of the claim changes a variable, so that variable needs no more validation.
//  3. Validation and write-back happen under one commit lock. A read takes no lock, but
//     an attempt that has seen half a commit is validated after that commit, and fails.
type library struct {
	flaw   flaw
	points *stm.Points
	busy   atomic.Bool // the commit lock
	mu     sync.Mutex  // guards the waiters of every variable, and is never held across a point
}

type variable struct {
	current atomic.Pointer[stm.Version]
	claim   atomic.Pointer[stm.Version] // what the owner means to write, or nil if there is no owner
	waiters []*waiter
}

var (
	errConflict = errors.New("a rival has claimed or changed a variable")
	errRetry    = errors.New("retry")
)

func (*library) Traits() stm.Traits {
	return stm.Traits{
		Acquire: stm.Eager, Reads: stm.Invisible, Progress: stm.Blocking,
		Isolation: stm.StrictSerializability, RollsBack: true,
	}
}

func (*library) NewVar(first stm.Version) *variable {
	v := new(variable)
	v.current.Store(&first)
	return v
}

func (l *library) Run(readOnly bool, body func(*attempt) error) error {
	return l.RunContext(context.Background(), readOnly, body)
}

func (l *library) RunContext(ctx context.Context, _ bool, body func(*attempt) error) error {
	var deadlines map[time.Duration]time.Time
	for ctx.Err() == nil {
		a := &attempt{deadlines: deadlines}
		err := l.try(ctx, a, body)
		deadlines = a.deadlines
		switch {
		case errors.Is(err, errConflict):
			if a.contended != nil && l.load(&a.contended.claim) != nil {
				l.pause()
			}
		case errors.Is(err, errRetry):
			if err := l.sleep(ctx, a); err != nil {
				return err
			}
		case err == nil && l.flaw == cancelledCommit:
			return ctx.Err()
		default:
			return err
		}
	}
	return ctx.Err()
}

// try runs one attempt. However the attempt ends, it releases its claims and then calls its hooks.
func (l *library) try(ctx context.Context, a *attempt, body func(*attempt) error) (err error) {
	committed := false
	defer func() {
		for _, e := range a.journal {
			if e.pending != nil {
				l.store(&e.v.claim, nil)
			}
		}
		hooks, rounds := a.onAbort, 1
		if committed {
			hooks = a.onCommit
		} else if l.flaw == repeatedHooks {
			rounds = len(a.onAbort) + len(a.onCommit)
		}
		for range rounds {
			for _, hook := range hooks {
				hook()
			}
		}
	}()
	switch err = body(a); {
	case a.doomed && (err == nil || errors.Is(err, errRetry)):
		return errConflict // the body went on after a Store had failed
	case err != nil:
		return err
	}
	err = l.commit(ctx, a)
	committed = err == nil
	return err
}

func (l *library) commit(ctx context.Context, a *attempt) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	written, err := l.writeBack(ctx, a)
	if err == nil {
		l.wake(written...)
	}
	return err
}

func (l *library) writeBack(ctx context.Context, a *attempt) (written []*variable, err error) {
	for _, e := range a.journal {
		if e.pending != nil {
			written = append(written, e.v)
		}
	}
	if l.flaw != unlockedReader || written != nil {
		if err := l.lock(ctx); err != nil {
			return nil, err
		}
		defer l.unlock()
	}
	for _, e := range a.journal {
		if e.read && e.pending == nil && l.load(&e.v.current) != e.seen {
			return nil, errConflict
		}
	}
	for _, e := range a.journal {
		if e.pending == nil {
			continue
		}
		l.swap(&e.v.current, e.seen, e.pending) // the claim has kept e.seen in place
		if l.flaw == interruptedCommit && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return written, nil
}

// LoadOutside takes the commit lock, so that two calls cannot see half a commit between them.
func (l *library) LoadOutside(v *variable) stm.Version {
	_ = l.lock(context.Background()) // it fails only when the context ends
	defer l.unlock()
	return *l.load(&v.current)
}

func (l *library) StoreOutside(v *variable, value stm.Version) {
	for {
		if owner := l.load(&v.claim); owner == nil {
			if l.swap(&v.claim, nil, &value) {
				defer l.store(&v.claim, nil)
				break
			}
		} else if l.flaw == overtakingStore && *owner == *l.load(&v.current) {
			break
		} else {
			l.pause()
		}
	}
	_ = l.lock(context.Background())
	l.store(&v.current, &value)
	l.unlock()
	l.wake(v)
}

func (l *library) lock(ctx context.Context) error {
	for l.points.Store(&l.busy); !l.busy.CompareAndSwap(false, true); l.points.Store(&l.busy) {
		if err := ctx.Err(); err != nil {
			return err
		}
		l.pause()
	}
	return nil
}

func (l *library) unlock() {
	l.points.Store(&l.busy)
	l.busy.Store(false)
}

func (l *library) pause() {
	l.points.Wait()
	runtime.Gosched()
}

func (l *library) load(p *atomic.Pointer[stm.Version]) *stm.Version {
	l.points.Load(p)
	return p.Load()
}

func (l *library) store(p *atomic.Pointer[stm.Version], box *stm.Version) {
	l.points.Store(p)
	p.Store(box)
}

func (l *library) swap(p *atomic.Pointer[stm.Version], old, next *stm.Version) bool {
	l.points.Store(p)
	return p.CompareAndSwap(old, next)
}
