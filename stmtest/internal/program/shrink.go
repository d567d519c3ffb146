package program

import (
	"iter"
	"slices"
)

// Shrink returns the smallest program that it finds to fail as p does. It calls fails on one smaller program
// after another, and goes on from each program that does fail.
func Shrink(p *Program, fails func(*Program) bool) *Program {
	// After a cut it goes on at the same place in the list, since the cuts before that have just been refused.
	for from := 0; ; {
		at, cut := 0, false
		for less := range p.smaller() {
			if at >= from && fails(less) {
				p, cut = less, true
				break
			}
			at++
		}
		switch {
		case cut:
			from = at
		case from > 0:
			from = 0
		default:
			return p
		}
	}
}

// smaller yields the programs that lack one part of p, the boldest cuts first.
func (p *Program) smaller() iter.Seq[*Program] {
	return func(yield func(*Program) bool) {
		more, colliding := true, p.Features.Has(Colliding)
		offer := func(goroutines [][]Transaction, colliding bool) {
			if !more {
				return
			}
			if less, err := New(goroutines, colliding); err == nil {
				more = yield(less)
			}
		}
		with := func(id, i int, replacement ...Transaction) {
			changed := slices.Clone(p.Goroutines)
			changed[id] = replaced(changed[id], i, replacement...)
			offer(changed, colliding)
		}
		for id := range p.Goroutines {
			offer(p.withoutGoroutine(id), colliding)
		}
		if colliding {
			offer(p.Goroutines, false)
		}
		for id, list := range p.Goroutines {
			for i := 0; i < len(list) && len(list) > 1; i++ {
				with(id, i)
			}
		}
		for id, list := range p.Goroutines {
			for i, t := range list {
				for _, less := range t.smaller() {
					with(id, i, less)
				}
			}
		}
		if renamed, changed := p.withVarsInOrder(); changed {
			offer(renamed, colliding)
		}
	}
}

func replaced[T any](list []T, i int, replacement ...T) []T {
	return slices.Concat(list[:i], replacement, list[i+1:])
}

func (t Transaction) smaller() (list []Transaction) {
	for _, f := range t.flags() {
		if *f.set {
			*f.set = false
			list = append(list, t)
			*f.set = true
		}
	}
	for _, c := range t.counts() {
		n := *c.n
		for _, less := range slices.Compact([]int{0, n / 2}) {
			if *c.n = less; less < n {
				list = append(list, t)
			}
		}
		*c.n = n
	}
	for _, words := range smallerWords(t.Words) {
		less := t
		less.Words = words
		list = append(list, less)
	}
	return list
}

func smallerWords(words []Word) (list [][]Word) {
	if half := len(words) / 2; half > 2 {
		list = append(list, words[:half], words[half:])
	}
	for i, w := range words {
		list = append(list, replaced(words, i))
		if w.Once {
			list = append(list, replaced(words, i, Word{Verb: w.Verb, Var: w.Var, Value: w.Value}))
		}
		for b, branch := range w.Branches {
			if i == len(words)-1 || len(branch) == 0 || !branch[len(branch)-1].Verb.ends() {
				list = append(list, replaced(words, i, branch...))
			}
			if len(w.Branches) > 2 {
				list = append(list, replaced(words, i, Word{Verb: Choose, Branches: replaced(w.Branches, b)}))
			}
			for _, less := range smallerWords(branch) {
				list = append(list, replaced(words, i, Word{Verb: Choose, Branches: replaced(w.Branches, b, less)}))
			}
		}
	}
	return list
}

func (p *Program) withoutGoroutine(id int) [][]Transaction {
	return rewritten(replaced(p.Goroutines, id), func(w *Word) (keep bool) {
		if w.Verb == Cancel && w.Var > id {
			w.Var--
			return true
		}
		return w.Verb != Cancel || w.Var != id
	})
}

// withVarsInOrder numbers the Vars in the order of the text, which also drops those that are not used.
func (p *Program) withVarsInOrder() (goroutines [][]Transaction, changed bool) {
	var order []int
	goroutines = rewritten(p.Goroutines, func(w *Word) bool {
		if !w.accesses() {
			return true
		}
		if !slices.Contains(order, w.Var) {
			order = append(order, w.Var)
		}
		v := slices.Index(order, w.Var)
		w.Var, changed = v, changed || v != w.Var
		return true
	})
	return goroutines, changed
}

// rewritten returns a copy in which change has had each word, and has said whether to keep it.
func rewritten(goroutines [][]Transaction, change func(*Word) (keep bool)) [][]Transaction {
	var rewrite func([]Word) []Word
	rewrite = func(words []Word) (kept []Word) {
		for _, w := range words {
			w.Branches = slices.Clone(w.Branches)
			for b := range w.Branches {
				w.Branches[b] = rewrite(w.Branches[b])
			}
			if change(&w) {
				kept = append(kept, w)
			}
		}
		return kept
	}
	copied := make([][]Transaction, len(goroutines))
	for id, list := range goroutines {
		for _, t := range list {
			t.Words = rewrite(t.Words)
			copied[id] = append(copied[id], t)
		}
	}
	return copied
}
