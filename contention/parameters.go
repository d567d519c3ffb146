package contention

import (
	"cmp"
	"flag"
	"fmt"
	"time"

	"github.com/stmbench7-go/stmbench7/internal/param"
)

// with returns the definition under the given parameters. Equal settings get equal names, however they were spelled.
func (d Definition) with(given map[string]string) (Definition, error) {
	var flags flag.FlagSet
	name, apply := d.Name, func(*Definition) error { return nil }
	if d.Parameters != nil {
		apply = d.Parameters(&flags)
	}
	err := param.Apply(&flags, given)
	if err == nil {
		err = apply(&d)
	}
	if err != nil {
		return Definition{}, fmt.Errorf("manager %s: %w", name, err)
	}
	if given != nil {
		d.Name = param.Join(d.Name, param.Declared(d.Parameters).Changed(param.Values(&flags, given)))
	}
	return d, nil
}

// longestWait bounds the built-in managers' parameters.
const longestWait = time.Minute

func checkWait(name string, wait time.Duration) error {
	if wait <= 0 || wait > longestWait {
		return fmt.Errorf("%s must be from 1ns to 1m, not %v", name, wait)
	}
	return nil
}

// limits are the first and the longest wait of a backoff.
type limits struct{ first, longest time.Duration }

func declareLimits(flags *flag.FlagSet, first, longest time.Duration) *limits {
	l := new(limits)
	flags.DurationVar(&l.first, "min-wait", first, "the first wait")
	flags.DurationVar(&l.longest, "max-wait", longest, "the longest wait")
	return l
}

func (l limits) check() error {
	err := cmp.Or(checkWait("min-wait", l.first), checkWait("max-wait", l.longest))
	if err == nil && l.first > l.longest {
		err = fmt.Errorf("min-wait (%v) is above max-wait (%v)", l.first, l.longest)
	}
	return err
}

// exponential returns the wait that follows n earlier waits, if each wait is twice the one before.
func (l limits) exponential(n int) time.Duration {
	if l.first > l.longest>>n {
		return l.longest
	}
	return l.first << n
}

// linear returns the wait that follows n earlier waits, if each wait is l.first longer than the one
// before.
func (l limits) linear(n int) time.Duration {
	if time.Duration(n) >= l.longest/l.first {
		return l.longest
	}
	return l.first * time.Duration(n+1)
}
