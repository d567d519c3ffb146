package stm

import (
	"reflect"
	"runtime"
)

// On an engine that is not opaque, an attempt may compute on a state that never existed. Such a zombie
// cannot commit, but it could return a bogus error, panic or loop for ever. This file turns all three
// into restarts. A loop is noticed only by its accesses, so a loop that makes no access cannot be
// ended.

// firstBudget is how many accesses an attempt may make before it is suspected.
const firstBudget = 1 << 20

// runHookedBody calls body, and tells the checking mode if it returned.
func (t *Thread) runHookedBody(body func(*Tx) error) error {
	err := t.runSuspectBody(body)
	if !t.doomed() && t.observer.returned != nil {
		t.observer.returned()
	}
	return err
}

// runSuspectBody lets the error or the panic of a body stand only if its reads validate.
func (t *Thread) runSuspectBody(body func(*Tx) error) error {
	sound := !t.memory.zombies
	defer func() {
		if !sound && !t.doomed() && !t.valid() {
			t.abortZombie() // supersedes a panic in flight
		}
	}()
	err := callBody(body, t.tx)
	sound = sound || err == nil
	return err
}

// spend charges accesses to the attempt. The budget doubles each time it runs
// out, so a sound attempt of any size finishes, at a cost linear in that size.
func (t *Thread) spend(accesses uint64) {
	t.spent += accesses
	if t.spent < t.budget || !t.memory.zombies {
		return
	}
	t.budget *= 2
	if t.bridge != nil {
		t.bridge.abortIfDisturbed() // its Validate would end the attempt
	} else if !t.valid() {
		t.abortZombie()
	}
}

// abortZombie follows a Validate that failed.
func (t *Thread) abortZombie() {
	var c Conflict
	if v, ok := t.validator.(interface{ Invalidated() Conflict }); ok {
		c = v.Invalidated()
	}
	if c.Cell == nil {
		c = t.killing()
	}
	c.Cause = CauseZombie
	t.AbortOn(c)
}

func (t *Thread) valid() (valid bool) {
	t.Validating(func() { valid = t.validator.Validate() })
	return valid
}

// CallsBody reports whether frame is the stack frame from which the retry loop calls a transaction's
// body. It helps to assign blame for a panic. If no other frame of this package lies between the panic
// and that frame, the body panicked, and not the engine.
func CallsBody(frame runtime.Frame) bool {
	return frame.Function == runtime.FuncForPC(reflect.ValueOf(callBody).Pointer()).Name()
}
