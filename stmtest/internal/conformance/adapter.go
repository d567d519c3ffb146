package conformance

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/stmbench7-go/stmbench7/internal/library"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/perform"
	"github.com/stmbench7-go/stmbench7/stmtest/internal/probe"
)

// These checks call an adapter directly. The bridge reads before each write, undoes a failed attempt itself,
// and keeps panics from the STM. So checks that went through the bridge would test the bridge, and not the
// STM.

func adapterAlone(t *probe.T) string {
	return agreeWithArray(t, inLibrary(t, 1024), 600) + ", blind writes included"
}

// An exit is a way for an attempt to end badly.
type exit struct {
	name string
	do   func() error
	// goexit and panics say how do ends. If neither is set, do returns an error.
	goexit, panics bool
}

var (
	exitByError  = []exit{{name: "an error", do: func() error { return probe.ErrRollback }}}
	exitByGoexit = []exit{{name: "runtime.Goexit", goexit: true, do: func() error { runtime.Goexit(); return nil }}}
	exitByPanic  = []exit{
		{name: "a panic with an error", panics: true, do: func() error { panic(errPanic) }},
		{name: "a panic with a string", panics: true, do: func() error { panic(errPanic.Error()) }},
		{name: "a nil dereference", panics: true, do: func() error { var missing *error; return *missing }},
	}
)

// suffer runs a transaction that ends in the exit, and requires that the transaction's caller learns how it
// ended. The channel closes when the transaction has ended.
func (e exit) suffer(t *probe.T, a *perform.LibraryFixture, mode probe.Mode, body func(perform.Accessor)) <-chan struct{} {
	return t.Go(func() {
		exits := 0
		defer func() {
			if p := recover(); p != nil && (exits == 0 || !e.panics) {
				panic(p)
			}
		}()
		err := try(t, a, mode, func(at perform.Accessor) error {
			if exits > 0 {
				t.Failf("Run swallowed it and ran the attempt again, though no rival had changed anything")
			}
			body(at)
			exits++
			return e.do()
		})
		// A panic may come out as an error.
		if err == nil || exits == 0 || !e.panics && !errors.Is(err, probe.ErrRollback) {
			t.Failf("Run returned %v, so its caller does not learn how the attempt ended", err)
		}
	})
}

// failDirectly ends an attempt by the exit, and returns the Vars and what they then hold.
func failDirectly(t *probe.T, e exit, mode probe.Mode) (*perform.LibraryFixture, []int64) {
	a := inLibrary(t, 3)
	t.Doing("ending an attempt of Run(readOnly %t) by %s", bool(mode), e.name)
	t.Wait(e.suffer(t, a, mode, func(at perform.Accessor) {
		if at.Get(z); mode == probe.Update {
			at.Edit(x, perform.Increment)
			at.Edit(x, perform.Increment)
			at.Edit(y, perform.Increment)
		}
	}))
	t.Doing("after an attempt of Run(readOnly %t) was ended by %s", bool(mode), e.name)
	return a, valuesOf(t, a)
}

func adapterExit(exits []exit) func(*probe.T) string {
	return func(t *probe.T) string {
		for _, e := range exits {
			for _, mode := range []probe.Mode{probe.ReadOnly, probe.Update} {
				a, want := failDirectly(t, e, mode)
				for v := range want {
					commitAlone(t, a, probe.Update, func(at perform.Accessor) { at.Edit(v, perform.Increment) })
					want[v]++
				}
				if got := valuesOf(t, a); !slices.Equal(got, want) {
					t.Failf("later transactions left %v, want %v", got, want)
				}
			}
		}
		return "it reached the caller, and nothing was left locked"
	}
}

func adapterRollback(t *probe.T) string {
	for _, e := range slices.Concat(exitByError, exitByPanic[:1]) {
		a, left := failDirectly(t, e, probe.Update)
		// A write that stayed in a reused log would come out with the next commit.
		commitAlone(t, a, probe.Update, func(at perform.Accessor) { at.Edit(z, perform.Increment) })
		switch later := valuesOf(t, a); {
		case slices.Equal(left, []int64{0, 0, 0}) && slices.Equal(later, []int64{0, 0, 1}):
		case t.Traits.RollsBack:
			t.Failf("its writes stay (x=%d, y=%d), though the adapter declares RollsBack", max(left[x], later[x]), max(left[y], later[y]))
		default:
			t.Weakf(true, "its writes stay: the STM does not roll back, and the adapter does not declare that it does. The bridge undoes writes for it, but its own users get no such help")
		}
	}
	if !t.Traits.RollsBack {
		return "no write kept, but the adapter declares nothing: set Traits.RollsBack to be held to that"
	}
	return "no write kept"
}

// adapterRefusal keeps storing after the STM has refused an access with an error, as a body does that checks
// its errors late or never. Those stores must not commit.
//
// A body that drops the error breaks the adapter's contract. So if the STM commits such an attempt while its
// other reads still hold, that gets only a remark.
func adapterRefusal(t *probe.T) string {
	refusals, unheeded := 0, ""
	for _, byStore := range []bool{false, true} {
		for _, heeded := range []bool{true, false} {
			refused, committed := refusal{byStore, heeded}.play(t)
			if refused {
				refusals++
			}
			if committed {
				unheeded = "; a body that drops the error can commit, if its other reads hold"
			}
		}
	}
	if refusals == 0 {
		t.Skipf("no Load or Store returned an error: the STM reports a conflict by a panic or at commit, or has none")
	}
	return fmt.Sprintf("%d attempts went on after an error, and left nothing behind%s", refusals, unheeded)
}

type refusal struct{ byStore, heeded bool }

// play reports whether an access was refused, and whether such an attempt can commit.
func (r refusal) play(t *probe.T) (refused, committed bool) {
	const early, late = 2, 3
	for _, stale := range []bool{true, false} {
		t.Doing("an attempt loads x and stores z; a rival commits; the attempt's %s of y returns an error; it stores v3 and returns %s",
			map[bool]string{false: "Load", true: "Store"}[r.byStore], map[bool]string{true: "that error", false: "nil"}[r.heeded])
		a := inLibrary(t, 4)
		var rivalSaw int64
		rival := t.Rival(pause, func() {
			commit(t, a, probe.Update, func(at perform.Accessor) {
				if at.Edit(y, perform.Increment); stale {
					at.Edit(x, perform.Increment)
					rivalSaw = at.Get(late)
				}
			})
		})
		wentOn, last := false, false // in some attempt, and in the last
		t.Must(try(t, a, probe.Update, func(at perform.Accessor) error {
			if last = false; rival.Started() {
				return nil
			}
			at.Get(x)
			at.Edit(early, perform.Increment)
			rival.Interject()
			tx := at.(perform.LibraryAttempt).Tx
			_, err := a.Load(tx, a.Vars[y])
			if r.byStore && !rival.Blocked {
				err = a.Store(tx, a.Vars[y], library.Version(1)) // what it holds, so that this changes nothing if it commits
			}
			if err == nil {
				return nil
			}
			wentOn, last = true, true
			storeRegardless(a, tx, late)
			if r.heeded {
				return err
			}
			return nil
		}))
		rival.Wait()
		switch values := valuesOf(t, a); {
		case !wentOn:
		case !last && (values[early] != 0 || values[late] != 0):
			t.Failf("a later attempt, which stored nothing, committed; yet z=%d and v3=%d, so the failed attempt's stores were kept", values[early], values[late])
		case last && (r.heeded || stale && rivalSaw == 0 && values[late] != 0):
			t.Failf("Run committed that attempt, with z=%d and v3=%d", values[early], values[late])
		}
		refused, committed = refused || wentOn, committed || last
	}
	return refused, committed
}

// storeRegardless stores in an attempt that has failed. The STM may refuse the store in any way, even by a
// panic.
func storeRegardless(a *perform.LibraryFixture, tx library.Tx, v int) {
	defer func() { _ = recover() }()
	_, _ = a.Load(tx, a.Vars[v])
	_ = a.Store(tx, a.Vars[v], library.Version(1))
}
