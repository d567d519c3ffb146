package reported

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A stage is a library with two variables that hold number[0], and hooks at its points.
type stage struct {
	*library
	ctx      context.Context
	cancel   func()
	x, y     *variable
	patience time.Duration
	step     func(address any, write bool)
	wait     func()
}

// number has three distinct versions. Only package stm can make one, so they are taken from a Memory.
var number = func() (versions [3]stm.Version) {
	mem, err := Sound()[0].Open()
	if err != nil {
		panic(err)
	}
	for i := range versions {
		versions[i] = *mem.Library().NewVar(new(int64(i))).(*variable).current.Load()
	}
	return versions
}()

func newStage(t *testing.T, f flaw, patience time.Duration) *stage {
	s := &stage{step: func(any, bool) {}, wait: func() {}}
	settings, err := Sound()[0].Settle(stm.WithPoints(func(address any, write bool) { s.step(address, write) }, func() { s.wait() }))
	require.NoError(t, err)
	s.library = &library{flaw: f, points: settings.Points}
	s.x, s.y = s.NewVar(number[0]), s.NewVar(number[0])
	s.ctx, s.cancel = context.WithCancel(t.Context())
	s.patience = patience
	return s
}

// before calls f once, just before the library next writes to the address.
func (s *stage) before(address any, f func()) {
	s.step = func(at any, write bool) {
		if write && at == address {
			s.step = func(any, bool) {}
			f()
		}
	}
}

func (s *stage) run(body func(*attempt) error) error { return s.RunContext(s.ctx, false, body) }

// sleeps reports whether the transaction is still asleep when the stage's patience runs out.
func (s *stage) sleeps(body func(*attempt) error) bool {
	defer time.AfterFunc(s.patience, s.cancel).Stop()
	return errors.Is(s.run(body), context.Canceled)
}

func (s *stage) get(a *attempt, v *variable) stm.Version {
	value, _ := s.Load(a, v) // it never fails
	return value
}

func (s *stage) writeBoth(a *attempt) error {
	return errors.Join(s.Store(a, s.x, number[1]), s.Store(a, s.y, number[1]))
}

// Each scenario reports whether the library broke its contract.
var scenarios = map[flaw]func(s *stage) (broken bool){
	unlockedReader: func(s *stage) (torn bool) {
		s.wait = s.cancel // a reader that waits for the paused commit gives up
		s.before(&s.y.current, func() {
			err := s.run(func(a *attempt) error { torn = s.get(a, s.x) != s.get(a, s.y); return nil })
			torn = torn && err == nil
		})
		return s.Run(false, s.writeBoth) == nil && torn
	},
	cancelledCommit: func(s *stage) bool {
		s.before(&s.y.current, s.cancel)
		return s.run(s.writeBoth) != nil && s.LoadOutside(s.y) == number[1]
	},
	interruptedCommit: func(s *stage) bool {
		s.before(&s.x.current, s.cancel)
		_ = s.run(s.writeBoth)
		return s.LoadOutside(s.x) != s.LoadOutside(s.y)
	},
	unloggedLock: func(s *stage) bool {
		s.wait = s.cancel // there is no rival left to wait for
		err := s.run(func(a *attempt) error {
			if s.get(a, s.x) == number[0] {
				s.StoreOutside(s.x, number[1])
			}
			return s.Store(a, s.x, number[2])
		})
		return err != nil
	},
	overtakingStore: func(s *stage) bool {
		var (
			outside sync.WaitGroup
			x, y    stm.Version
			stopped = make(chan struct{})
		)
		s.wait = sync.OnceFunc(func() { close(stopped) })
		err := s.run(func(a *attempt) error {
			x = s.get(a, s.x)
			err := s.Store(a, s.x, x)
			outside.Go(func() {
				s.StoreOutside(s.x, number[1])
				y = s.LoadOutside(s.y)
				s.wait()
			})
			<-stopped
			return errors.Join(err, s.Store(a, s.y, number[1]))
		})
		outside.Wait()
		return err == nil && x == number[0] && y == number[0] // each side came before the other
	},
	branchHooks: func(s *stage) (called bool) {
		_ = s.run(func(a *attempt) error {
			return s.Select(a, func(a *attempt) error {
				s.OnCommit(a, func() { called = true })
				return s.Retry(a)
			}, s.writeBoth)
		})
		return called
	},
	branchDeadline: func(s *stage) bool {
		return s.sleeps(func(a *attempt) error {
			_ = s.Select(a, func(a *attempt) error { return s.RetryFor(a, time.Millisecond) }, s.writeBoth)
			return s.Retry(a)
		})
	},
	earlySignal: func(s *stage) bool {
		s.step = func(address any, _ bool) {
			if _, aboutToSleep := address.(*chan struct{}); aboutToSleep {
				s.step = func(any, bool) {}
				s.StoreOutside(s.x, number[1])
			}
		}
		return s.sleeps(func(a *attempt) error {
			if s.get(a, s.x) == number[0] {
				return s.Retry(a)
			}
			return nil
		})
	},
	repeatedHooks: func(s *stage) bool {
		calls := 0
		_ = s.run(func(a *attempt) error {
			s.OnAbort(a, func() { calls++ })
			s.OnAbort(a, func() {})
			return assert.AnError
		})
		return calls != 1
	},
}

func TestLibraryFaults(t *testing.T) {
	require.Len(t, scenarios, len(faults)-1)
	for f, broken := range scenarios {
		t.Run(string(f), func(t *testing.T) {
			assert.True(t, broken(newStage(t, f, 20*time.Millisecond)), "with the flaw")
			assert.False(t, broken(newStage(t, "", time.Minute)), "without the flaw")
		})
	}
}

func TestLateTicket(t *testing.T) {
	torn := func(d stm.Definition) (torn bool) {
		var (
			e           *engine
			raise       func()
			interrupted bool
			x, y        stm.Var[int]
		)
		mem, err := d.Wrap(func(inner stm.Engine) stm.Engine { e = inner.(*engine); return e }).Open(
			stm.WithObserver(func(*stm.Thread) stm.Observer {
				return stm.Observer{Step: func(object any, _ bool) {
					// The reader has loaded the first ticket, and is about to count itself.
					if object == &e.first.readers && !interrupted {
						interrupted = true
						raise()
					}
				}}
			}))
		require.NoError(t, err)
		raise = func() {
			var rival sync.WaitGroup
			rival.Go(func() {
				assert.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
					*x.Edit(tx)++
					*y.Edit(tx)++
					return nil
				}))
			})
			rival.Wait()
		}
		require.NoError(t, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
			first := x.Get(tx)
			raise()
			torn = first != y.Get(tx)
			return nil
		}))
		require.True(t, interrupted)
		return torn
	}
	flawed, err := stm.Lookup("faulty-" + string(lateTicket))
	require.NoError(t, err)
	assert.True(t, torn(flawed), "with the flaw")
	assert.False(t, torn(Sound()[1]), "without the flaw")
}

func TestSoundBasesKeepAnInvariant(t *testing.T) {
	const workers, rounds = 4, 300
	for _, d := range Sound() {
		t.Run(d.Name, func(t *testing.T) {
			mem, err := d.Open()
			require.NoError(t, err)
			var (
				vars  [2]stm.Var[int]
				group sync.WaitGroup
			)
			read := func() (x, y int) {
				assert.NoError(t, mem.ReadOnly(t.Context(), func(tx *stm.Tx) error {
					x = vars[0].Get(tx)
					runtime.Gosched()
					y = vars[1].Get(tx)
					return nil
				}))
				return x, y
			}
			for w := range workers {
				group.Go(func() {
					for range rounds {
						assert.NoError(t, mem.Atomically(t.Context(), func(tx *stm.Tx) error {
							*vars[w%2].Edit(tx)++
							*vars[1-w%2].Edit(tx)++
							return nil
						}))
						x, y := read()
						assert.Equal(t, x, y)
					}
				})
			}
			group.Wait()
			x, _ := read()
			assert.Equal(t, workers*rounds, x)
		})
	}
}

func TestWaitersTakeTurnsAndLeaveNothing(t *testing.T) {
	s := newStage(t, "", time.Minute)
	var group sync.WaitGroup
	for i, mine := range number {
		group.Go(func() {
			for range 200 {
				assert.NoError(t, s.run(func(a *attempt) error {
					if s.get(a, s.y); s.get(a, s.x) != mine {
						return s.Retry(a)
					}
					return s.Store(a, s.x, number[(i+1)%len(number)])
				}))
			}
		})
	}
	group.Wait()
	assert.Nil(t, s.x.waiters)
	assert.Nil(t, s.y.waiters)
}
