package stm

import (
	"context"
	"errors"
	"time"
)

// This file has the optional interfaces of an Adapter, which only the test kit calls.

// A Retrier is an [Adapter] whose transactions can block.
type Retrier[Tx any] interface {
	// Retry gives the attempt up. Its writes are dropped, and Run calls attempt again once a
	// variable that it has read has been written. Retry panics, or returns an error that
	// comes out of attempt unchanged.
	Retry(tx Tx) error
}

// A Selector is a [Retrier] with choice, often called orElse.
type Selector[Tx any] interface {
	// Select runs two or more branches in order, and returns the result of the first branch that does
	// not Retry. A branch that retries loses its writes, but its reads stay in the read set. If every
	// branch retries, Select ends as Retry does. A branch may call Select.
	Select(tx Tx, branches ...func(Tx) error) error
}

// An OutsideAccessor is an [Adapter] whose variables can be used with no transaction.
// Each call acts like a transaction that makes only that access.
type OutsideAccessor[Var any] interface {
	LoadOutside(v *Var) Version
	StoreOutside(v *Var, version Version)
}

// A ContextRunner is an [Adapter] whose transactions can be cancelled.
type ContextRunner[Tx any] interface {
	// RunContext is Run with cancellation. When ctx ends, RunContext drops the attempt's writes and
	// returns ctx's error, unless the attempt commits first. The end of ctx must interrupt every wait:
	// in Retry, for a rival, or for the transaction's turn to run.
	RunContext(ctx context.Context, readOnly bool, attempt func(Tx) error) error
}

// ErrTimeout is what Run returns, or wraps, when the limit of [TimedRetrier.RetryFor] has passed.
var ErrTimeout = errors.New("stm: the retry timed out")

// A TimedRetrier is a [Retrier] that can limit its wait.
type TimedRetrier[Tx any] interface {
	// RetryFor is Retry with a time limit. If the transaction is still waiting when the limit has
	// passed, Run returns [ErrTimeout]. Run must not time out any sooner. A limit from a branch that
	// Select has given up still counts, as that branch's reads do.
	RetryFor(tx Tx, limit time.Duration) error
}

// A CommitHooker is an [Adapter] whose transactions can leave work until they have committed.
type CommitHooker[Tx any] interface {
	// OnCommit arranges for hook to be called once if this attempt commits. The call comes after the
	// commit has taken effect, and before Run returns. The hook is never called if the attempt is
	// given up, or if Select gives up the branch that registered the hook.
	OnCommit(tx Tx, hook func())
}

// An AbortHooker is an [Adapter] whose attempts can clean up after themselves.
type AbortHooker[Tx any] interface {
	// OnAbort arranges for hook to be called once, before Run returns, if this attempt fails to commit
	// for any reason. A hook from a branch that Select has given up may be called or dropped.
	OnAbort(tx Tx, hook func())
}

// A Privatizer is an [Adapter] whose STM is privatization-safe. A goroutine privatizes a variable by
// committing a flag that keeps all other transactions off the variable. The goroutine may then use the
// variable as plain memory.
type Privatizer[Var any] interface {
	// LoadPrivate and StorePrivate access the value alone, with no lock, version number or wake-up.
	LoadPrivate(v *Var) Version
	StorePrivate(v *Var, version Version)
}
