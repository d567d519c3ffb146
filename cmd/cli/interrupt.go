package cli

import (
	"context"
	"errors"
)

// untilInterrupted does work on a goroutine of its own, and leaves it behind when ctx
// ends. It is for work that may block where it cannot see ctx: on an idle pipe or
// terminal, or in a transaction that cannot be cancelled.
func untilInterrupted[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var (
		result T
		ended  = make(chan error, 1)
	)
	go func() {
		err := errGoexit
		defer func() { ended <- err }()
		result, err = work()
	}()
	select {
	case err := <-ended:
		return result, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

var errGoexit = errors.New("runtime.Goexit was called")
