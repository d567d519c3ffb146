package program

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A Range is the whole numbers from Least to Most.
type Range struct{ Least, Most int }

// Exactly returns the range of one number.
func Exactly(n int) Range { return Range{n, n} }

// A Mix is a distribution of programs. A Range that is left zero gets a default that makes small programs.
//
// Each program draws a few features and uses them often, which is swarm testing (Groce, Zhang, Eide, Chen and
// Regehr, 2012). A program with a little of every feature would seldom test any feature deeply.
type Mix struct {
	Goroutines, Transactions, Words, Vars Range
	// Always has the features of every program, and Sometimes those that a program may draw.
	Always, Sometimes Features
	// Readers is the percentage of transactions that write nothing. If it is 0, each goroutine draws its own.
	Readers int
	// Depth is how far choices nest, and 0 means 2.
	Depth int
	// Powers is the range of n for which the counts of repeat and crowd lie near 2ⁿ. Zero means 1 to 8.
	Powers Range
}

// Generate draws a program.
func (m Mix) Generate(random *rand.Rand) *Program {
	for {
		g := generator{Mix: m, Rand: random, drawn: m.Always | m.Sometimes&Undoing}
		for f := Features(1); f < Every; f <<= 1 {
			g.drawn.addIf(m.Sometimes.Has(f) && g.oneIn(4), f)
		}
		p, err := New(g.goroutines(), g.drawn.Has(Colliding))
		if err == nil && m.Always&^p.Features == 0 && p.Features&^(m.Always|m.Sometimes) == 0 && p.interacts() {
			return p
		}
	}
}

// interacts reports whether the goroutines have anything to do with each other, if there are several.
func (p *Program) interacts() bool {
	var used, written State
	for _, list := range p.Goroutines {
		var uses, writes State
		for _, t := range list {
			for w := range all(t.Words) {
				if w.accesses() {
					uses |= 1 << w.Var
				}
				if w.writes() {
					writes |= 1 << w.Var
				}
			}
		}
		if uses&written != 0 || writes&used != 0 {
			return true
		}
		used, written = used|uses, written|writes
	}
	return len(p.Goroutines) == 1 || p.Features.Has(Sleeping|Cancelling)
}

// A generator makes one program. If the program is invalid or lacks a feature, Generate draws another.
type generator struct {
	Mix
	*rand.Rand
	drawn       Features
	vars, width int
	// These describe the goroutine being made. readers is the percentage of its transactions that only read.
	// writes is the percentage of writes among a writer's accesses. length is the words in a transaction.
	readers, writes int
	length          Range
	// About one in insideness of its transactions is an outside access, if the program has outside accesses.
	insideness int
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// may returns true one time in n if the program has drawn the feature, and otherwise never.
func (g *generator) may(f Features, n int) bool { return g.drawn.Has(f) && g.oneIn(n) }

// from draws from r, or from usual if r is zero.
func (g *generator) from(r, usual Range) int {
	r = cmp.Or(r, usual)
	return r.Least + g.IntN(r.Most-r.Least+1)
}

func (g *generator) power() int { return 1 << g.from(g.Powers, Range{1, 8}) }

func (g *generator) goroutines() [][]Transaction {
	g.vars = g.from(g.Vars, Range{2, 2 + g.IntN(2)})
	g.width = g.from(g.Goroutines, Range{2, 2 + g.IntN(2)})
	g.drawn.addIf(g.drawn.Has(WritingOutside), Blind) // which an outside write is
	lists := make([][]Transaction, g.width)
	for id := range lists {
		// Each goroutine has its own habits: a few tiny transactions, one larger, or something between.
		habit := []struct{ transactions, words Range }{
			{Range{2, 4}, Range{1, 1}}, {Range{1, 1}, Range{2, 3}}, {Range{1, 1}, Range{2, 5}}, {Range{1, 3}, Range{1, 3}},
		}[g.IntN(4)]
		g.readers, g.writes, g.length = cmp.Or(g.Readers, []int{0, 0, 40, 100}[g.IntN(4)]), 30+25*g.IntN(3), habit.words
		if g.insideness = 8; g.length.Most == 1 {
			g.insideness = 1 + g.IntN(2)
		}
		for i := range g.from(g.Transactions, habit.transactions) {
			lists[id] = append(lists[id], g.transaction(id, i))
		}
	}
	if id := g.IntN(g.width); g.drawn.Has(Repeating) {
		lists[id] = g.withRepeat(lists[id])
	}
	return lists
}

func (g *generator) transaction(id, i int) Transaction {
	// The first transaction writes, so that no program is all readers.
	writes := id+i == 0 || g.IntN(100) >= g.readers
	switch {
	case g.may(ReadingOutside, 2*g.insideness):
		return Transaction{Outside: true, Words: []Word{{Verb: Read, Var: g.IntN(g.vars)}}}
	case g.may(WritingOutside, g.insideness):
		return Transaction{Outside: true, Words: []Word{{Verb: Set, Var: g.IntN(g.vars), Value: g.Int64N(3)}}}
	case id == 0 && g.may(Privatizing, 2):
		return Transaction{Private: true, Words: g.accesses(g.oneIn(2))}
	case id == 1 && i == 0 && g.drawn.Has(Crowded):
		return Transaction{Crowd: g.power() + g.IntN(2), Words: append(g.accesses(false), g.access(false))}
	}
	t := Transaction{Words: g.words(g.from(g.Words, g.length), writes, 0)}
	if writes && !t.writes() {
		t.Words = slices.Insert(t.Words, g.IntN(len(t.Words)+1), g.write())
	}
	if i == 0 && g.may(Starved, 2) {
		if t.Losses = usualLosses; g.oneIn(4) {
			t.Losses = []int{3, 3, 40, 130}[g.IntN(4)]
		}
	}
	t.Update, t.Timed = !writes && g.oneIn(3), mayRetry(t.Words) && g.may(Timing, 2)
	t.Words = append(t.Words, g.failure(writes, 3)...)
	return t
}

// failure returns, one time in n, a word that ends the transaction.
func (g *generator) failure(writes bool, n int) []Word {
	switch {
	case writes && !g.drawn.Has(Undoing):
	case g.may(Failing, n):
		return []Word{{Verb: Fail}}
	case g.may(Panicking, n):
		return []Word{{Verb: Panic}}
	}
	return nil
}

func (g *generator) words(n int, writes bool, depth int) (words []Word) {
	for range n {
		switch {
		case depth < cmp.Or(g.Depth, 2) && g.may(Choosing, max(3, n/2)):
			words = append(words, g.choice(n, writes, depth+1))
		case g.may(Sleeping, max(4, n)), depth > 0 && g.oneIn(max(4, n)):
			words = append(words, Word{Verb: Await, Var: g.IntN(g.vars)})
		case g.may(Hooking, 3):
			words = append(words, Word{Verb: Hook}, g.access(writes))
		case g.may(Cancelling, 6):
			words = append(words, Word{Verb: Cancel, Var: g.IntN(g.width)})
		default:
			w := g.access(writes)
			w.Once = g.may(Varying, 3)
			words = append(words, w)
		}
	}
	return words
}

// choice returns a choice whose branches have up to n words.
func (g *generator) choice(n int, writes bool, depth int) Word {
	w := Word{Verb: Choose, Branches: make([][]Word, 2+g.IntN(4)/3)}
	for b := range w.Branches {
		branch := g.words(g.IntN(max(n, 2)+1), writes, depth)
		switch last := b == len(w.Branches)-1; {
		case !last && g.oneIn(2), last && depth > 1 && g.oneIn(4):
			branch = append(branch, Word{Verb: Retry})
		case last && depth == 1 && !g.drawn.Has(Sleeping):
			branch = slices.DeleteFunc(branch, func(w Word) bool { return mayRetry([]Word{w}) })
		default:
			branch = append(branch, g.failure(writes, 8)...)
		}
		w.Branches[b] = branch
	}
	return w
}

func (g *generator) accesses(writes bool) (words []Word) {
	for range 1 + g.IntN(3) {
		words = append(words, g.access(writes))
	}
	return words
}

func (g *generator) access(writes bool) Word {
	if writes && g.IntN(100) < g.writes {
		return g.write()
	}
	return Word{Verb: Read, Var: g.IntN(g.vars)}
}

// write draws a write. A blind write takes one of only three values, so that values often repeat.
func (g *generator) write() Word {
	w := Word{Verb: Write, Var: g.IntN(g.vars)}
	if g.drawn.Has(Blind) {
		if w.Verb = []Verb{Write, Keep, Set, Set}[g.IntN(4)]; w.Verb == Set {
			w.Value = g.Int64N(3)
		}
	}
	return w
}

// withRepeat adds a transaction that runs about a power of two times, to make a counter wrap around. If that
// transaction writes the program's own Vars, it wraps their version numbers. If it writes a Var that nobody
// else uses, it wraps the thread's counters. In the second case several transactions stand before and after
// it, so that some pair of them is exactly a power of two apart.
func (g *generator) withRepeat(list []Transaction) []Transaction {
	if g.oneIn(3) {
		repeated := Transaction{Repeat: g.power(), Words: []Word{g.access(false), g.write()}}
		return slices.Insert(list, g.IntN(2)*len(list), repeated)
	}
	const before = 3
	list, g.writes = make([]Transaction, MaxTransactions), 60
	for i := range list {
		list[i].Words = slices.Concat(g.accesses(true), g.accesses(true), g.failure(true, 4))
	}
	list[before] = Transaction{Repeat: max(g.power()-before, 2), Words: []Word{{Verb: Write, Var: g.vars}}}
	return list
}

// Watching returns the program in which every transaction first reads one more Var, which nothing writes.
func (p *Program) Watching(v int) *Program {
	goroutines := rewritten(p.Goroutines, func(*Word) bool { return true })
	for _, list := range goroutines {
		for i := range list {
			if t := &list[i]; !t.Outside {
				t.Words = slices.Insert(t.Words, 0, Word{Verb: Read, Var: v})
			}
		}
	}
	return &Program{Goroutines: goroutines, Vars: p.Vars, Features: p.Features}
}
