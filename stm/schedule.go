package stm

// Point is a scheduling point before an access to shared memory that does not go
// through a [Word], [Pointer] or [Cell]. It must not be reached with a mutex held.
func (t *Thread) Point() { t.beforeStore(nil) }

// beforeLoad stays out of line so that the loads which call it can be inlined.
//
//go:noinline
func (t *Thread) beforeLoad(object any) { t.observer.Step(object, false) }

// step is the scheduling point of a store. It stays out of line so that the stores can be inlined.
//
//go:noinline
func (t *Thread) step(object any) {
	t.releasing = false
	t.observer.Step(object, true)
}

// releaseStep is step for a store that the processor need not wait for.
//
//go:noinline
func (t *Thread) releaseStep(object any) {
	t.releasing = true
	t.observer.Step(object, true)
}

// Releasing reports whether the latest store is a release store, such as [Word.StoreRelease], and not an
// atomic operation that the processor waits for. It is for [Observer.Step] to call.
func (t *Thread) Releasing() bool { return t.releasing }

func (t *Thread) beforeStore(object any) {
	if points && t.stepped {
		t.step(object)
	}
}

func (t *Thread) beforeRelease(object any) {
	if points && t.stepped {
		t.releaseStep(object)
	}
}

// PrivateWork tells a simulation that the engine has processed the given number of 8-byte words that
// no other thread writes, as when it clears or intersects Bloom filters. Such work has no scheduling
// point, so a simulation would otherwise not charge for it. In a real run the call is only a test for
// nil.
func (t *Thread) PrivateWork(words int) {
	if t.observer.PrivateWork != nil {
		t.observer.PrivateWork(words)
	}
}

// DeclareArray tells a simulation that words lie side by side, eight to a cache line. The simulation
// assumes that any other Word has a line of its own. Call DeclareArray in NewTransaction.
func (t *Thread) DeclareArray(words []Word) {
	if t.observer.Array != nil {
		t.observer.Array(words)
	}
}

// beforeManager precedes every call of the contender. Any such call may use state that the manager's
// contenders share, so all the calls count as writes to one object.
func (t *Thread) beforeManager() {
	if t.contenderAtRest = false; points && t.stepped {
		t.step(t.memory)
	}
}
