package orderedmap

import (
	"flag"
	"fmt"
)

// An optional is a parameter that shows no value until it is set, and so stays out of a run's record.
//
// Reports pool only trials whose records have the same parameters. If a record always had
// these, no new trial would pool with one from a release that lacked them.
type optional[T any] struct {
	value *T
	parse func(string) (T, error)
	isSet bool
}

func declareOptional[T any](flags *flag.FlagSet, value *T, name string, parse func(string) (T, error), summary string) *optional[T] {
	o := &optional[T]{value: value, parse: parse}
	flags.Var(o, name, summary)
	return o
}

func (o *optional[T]) Set(text string) (err error) {
	*o.value, err = o.parse(text)
	o.isSet = true
	return err
}

func (o *optional[T]) String() string {
	if !o.isSet {
		return ""
	}
	return fmt.Sprint(*o.value)
}

// settle sets the parameter to its default, unless it was given.
func (o *optional[T]) settle(byDefault T) {
	if !o.isSet {
		*o.value, o.isSet = byDefault, true
	}
}

// withdraw keeps any parameter that was not given out of the run's record.
func withdraw(f *flag.Flag) { f.Value, f.DefValue = new(optional[string]), "" }
