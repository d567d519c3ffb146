// Package program is the kit's one language of small concurrent programs. It has their
// text (text.go), a sequential model (model.go), a generator (generate.go) and the smaller
// programs that a shrinker tries (shrink.go). Package perform runs and judges them.
package program

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// The limits of a program's text.
const (
	MaxGoroutines   = 8
	MaxTransactions = 8 // in a goroutine
	MaxVars         = 64
	MaxWords        = 128 // in a transaction
	MaxLosses       = 1000
	MaxCrowd        = 1024
	MaxRepeat       = 1 << 24
)

// A Verb is what a word does.
type Verb uint8

// The verbs.
const (
	Read Verb = iota
	// Write stores a value that no other write has, and notes the value that it replaces.
	Write
	// Set stores a digit, with no read.
	Set
	// Keep writes back the value that it has read.
	Keep
	// Await reads a Var, and retries if that is 0.
	Await
	// Choose takes the first of its branches that does not retry.
	Choose
	// Hook registers a commit hook and an abort hook.
	Hook
	// Cancel ends the context of a goroutine's transaction, and waits for that transaction to return.
	Cancel
	// Retry, Fail and Panic end a body or a branch.
	Retry
	Fail
	Panic
)

func (v Verb) ends() bool { return v >= Retry }

// A Word is one thing that a body does.
type Word struct {
	Verb Verb
	// Var is a goroutine for Cancel. Both count from 0.
	Var      int
	Value    int64
	Branches [][]Word
	// Once says that only the first attempt does it.
	Once bool
}

func (w Word) accesses() bool { return w.Verb <= Await }
func (w Word) writes() bool   { return w.Verb > Read && w.Verb < Await }

// A Transaction is one call of the engine.
type Transaction struct {
	Words []Word
	// Update asks for an updating transaction even if nothing is written.
	Update bool
	// Outside makes the transaction's one access with no transaction at all. Private makes its accesses as
	// plain memory. A transaction before them sets a flag that keeps all others off the Vars, and a
	// transaction after them clears the flag.
	Outside, Private bool
	// Timed limits how long it waits in a retry.
	Timed bool
	// Losses is how many attempts it has lost before the other goroutines start.
	Losses int
	// Repeat, if above 1, is how many times the transaction runs. All rounds but the last write back what they
	// have read.
	Repeat int
	// Crowd runs it on so many goroutines, which all pause after their first read.
	Crowd int
}

// all yields the words and those of their branches.
func all(words []Word) iter.Seq[Word] {
	return func(yield func(Word) bool) { walk(words, yield) }
}

func walk(words []Word, yield func(Word) bool) bool {
	return !slices.ContainsFunc(words, func(w Word) bool {
		return !yield(w) || slices.ContainsFunc(w.Branches, func(branch []Word) bool { return !walk(branch, yield) })
	})
}

// ReadOnly reports whether the transaction is run as one that only reads.
func (t *Transaction) ReadOnly() bool { return !t.Update && !t.writes() }

func (t *Transaction) writes() bool { return !walk(t.Words, func(w Word) bool { return !w.writes() }) }

// Features is a set of things that a program may do. Not every engine can run every feature.
type Features uint32

// The features.
const (
	// Blind is a Set or a Keep. Values may then repeat, so a read's value no longer tells which write it saw.
	Blind Features = 1 << iota
	Failing
	Panicking
	// Undoing is a Fail or a Panic in a transaction that writes.
	Undoing
	// Varying is a word that only the first attempt does.
	Varying
	Starved
	Colliding
	Cancelling
	Repeating
	Crowded
	// Sleeping is a retry that may put the transaction to sleep, because no other branch of a choice is sure
	// to get through.
	Sleeping
	Choosing
	Timing
	Hooking
	ReadingOutside
	WritingOutside
	Privatizing

	// Every is all of them.
	Every Features = 1<<iota - 1
)

// Has reports whether f has any of the features.
func (f Features) Has(some Features) bool { return f&some != 0 }

// Includes reports whether f has all the features of any of the sets.
func (f Features) Includes(sets ...Features) bool {
	return slices.ContainsFunc(sets, func(set Features) bool { return set&^f == 0 })
}

func (f *Features) addIf(condition bool, more Features) {
	if condition {
		*f |= more
	}
}

func (t *Transaction) features() (f Features) {
	for w := range all(t.Words) {
		f |= [...]Features{Set: Blind, Keep: Blind, Choose: Choosing, Hook: Hooking, Cancel: Cancelling, Fail: Failing, Panic: Panicking}[w.Verb]
		f.addIf(w.Once, Varying)
	}
	f.addIf(f.Has(Failing|Panicking) && t.writes(), Undoing)
	f.addIf(mayRetry(t.Words), Sleeping)
	f.addIf(t.Outside && t.writes(), WritingOutside)
	f.addIf(t.Outside && !t.writes(), ReadingOutside)
	f.addIf(t.Private, Privatizing)
	f.addIf(t.Timed, Timing)
	f.addIf(t.Losses > 0, Starved)
	f.addIf(t.Repeat > 1, Repeating)
	f.addIf(t.Crowd > 0, Crowded)
	return f
}

// A Program is some goroutines, each with its transactions. It never changes.
type Program struct {
	Goroutines [][]Transaction
	// Vars is how many there are. They all start at 0.
	Vars     int
	Features Features
}

// New returns the program, or why it makes no sense. colliding gives all Vars one hash.
func New(goroutines [][]Transaction, colliding bool) (*Program, error) {
	p, owners := &Program{Goroutines: goroutines}, 0
	p.Features.addIf(colliding, Colliding)
	for id, list := range goroutines {
		var own Features
		for i := range list {
			t := &list[i]
			f := t.features()
			if err := t.validate(f, i == 0, len(goroutines)); err != nil {
				return nil, fmt.Errorf("goroutine %d, transaction %d: %w", id+1, i+1, err)
			}
			for w := range all(t.Words) {
				if w.accesses() {
					p.Vars = max(p.Vars, w.Var+1)
				}
			}
			own |= f
		}
		if p.Features |= own; own.Has(Privatizing) {
			owners++
		}
	}
	switch {
	case p.Vars == 0:
		return nil, errors.New("it reads and writes nothing")
	case owners > 1:
		return nil, errors.New("only one goroutine can use private")
	case owners > 0 && p.Features.Has(Sleeping|ReadingOutside|WritingOutside):
		return nil, errors.New("private cannot go with outside, or with a retry that sleeps")
	case p.Features.Has(Sleeping) && len(goroutines) == MaxGoroutines:
		return nil, fmt.Errorf("a program that sleeps has at most %d goroutines, since one more must wake them", MaxGoroutines-1)
	}
	return p, nil
}

func (t *Transaction) validate(f Features, first bool, goroutines int) error {
	words, plain := 0, true
	for w := range all(t.Words) {
		if w.Verb == Cancel && w.Var >= goroutines {
			return fmt.Errorf("there is no goroutine %d to cancel", w.Var+1)
		}
		words, plain = words+1, plain && w.Verb < Await && !w.Once
	}
	kinds := 0
	for _, is := range []bool{t.Outside, t.Private, t.Repeat > 1, t.Crowd > 0, t.Timed || t.Losses > 0} {
		if is {
			kinds++
		}
	}
	switch {
	case words == 0:
		return errors.New("it reads and writes nothing")
	case words > MaxWords:
		return fmt.Errorf("it has more than %d words", MaxWords)
	case t.Losses > 0 && !first:
		return errors.New("only a goroutine's first transaction can be starved")
	case kinds > 1:
		return errors.New("outside, private, repeat and crowd cannot go with each other, or with starved or timed")
	case t.Outside && (words > 1 || !plain || t.Words[0].Verb != Read && t.Words[0].Verb != Set):
		return errors.New("outside takes one word, such as rx or x=1")
	case (t.Private || t.Repeat > 1) && !plain:
		return errors.New("private and repeat take only reads and writes")
	case t.Crowd > 0 && (!plain || t.writes()):
		return errors.New("crowd takes only reads")
	case t.Timed && !f.Has(Sleeping):
		return errors.New("timed needs a retry that sleeps")
	case f.Has(Sleeping) && f.Has(Varying):
		return errors.New("once cannot go with a retry that sleeps")
	case f.Has(Sleeping) && t.neverEnds():
		return errors.New("it would retry for ever, even with every Var set")
	}
	return nil
}
