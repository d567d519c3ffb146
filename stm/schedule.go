package stm

// Point is a scheduling point before an access to shared memory that does not go
// through a [Word], [Pointer] or [Cell]. It must not be reached with a mutex held.
func (t *Thread) Point() { t.beforeStore(nil) }

// beforeLoad stays out of line so that the loads which call it can be inlined.
//
//go:noinline
func (t *Thread) beforeLoad(object any) { t.observer.Step(object, false) }

// step is a store's point, and stays out of line for the same reason.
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

// PrivateWork tells a simulation that the engine has gone through so many 8-byte words that no other
// thread writes, as when it clears or intersects Bloom filters. Such work takes no step, so a
// simulation cannot see it. In a real run this is a test for nil.
func (t *Thread) PrivateWork(words int) {
	if t.observer.PrivateWork != nil {
		t.observer.PrivateWork(words)
	}
}

// DeclareArray tells a simulation that words lie side by side, eight to a cache line. It takes any
// other Word to have a line of its own. Call it in NewTransaction.
func (t *Thread) DeclareArray(words []Word) {
	if t.observer.Array != nil {
		t.observer.Array(words)
	}
}

// beforeManager precedes every call of the contender. All count as writes to one
// object, since any of them may use what the manager's contenders share.
func (t *Thread) beforeManager() {
	if t.contenderAtRest = false; points && t.stepped {
		t.step(t.memory)
	}
}
