package workloads

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
)

// A card is one operation to run: a seed in the top 48 bits, which is all that
// OO7's generator uses, and an index into the mix in the lowest 8.
type card uint64

func newCard(op int, seed int64) card { return card(seed)<<16 | card(op) }

func (c card) op() int     { return int(uint8(c)) }
func (c card) seed() int64 { return int64(c >> 16) }

// deckSize is the mean size of a deck. It is small because a run with long
// traversals gets through only some hundreds of operations a second.
const deckSize = 100

// A dealer hands out one seeded sequence of cards. Each deck holds every
// operation's whole number of cards, and carries the fraction over to the next. So
// after any number of decks each count is within one of its exact share, whatever
// the seed, and a rare operation that takes much of the time is not left to luck.
type dealer struct {
	mix []Operation
	// numbered is for a job: a card's seed is then its place in the sequence.
	numbered bool

	mu     sync.Mutex
	random splitMix
	carry  []float64 // by operation: the fraction carried over
	deck   []card
	next   int // the first card of deck not yet dealt
	dealt  int64
	left   atomic.Int64 // how many more may be dealt; the progress bar reads it without mu
}

// newDealer deals at most limit cards. Each stream of a seed is a sequence of its own.
func newDealer(mix []Operation, seed int64, stream uint64, limit int64) *dealer {
	d := &dealer{
		mix: mix, random: splitMix(seed),
		carry: make([]float64, len(mix)), deck: make([]card, 0, deckSize+len(mix)),
	}
	d.left.Store(limit)
	d.random = splitMix(d.random.next() + stream)
	d.random = splitMix(d.random.next())
	for i := range d.carry {
		// Stagger the fractions, or operations of equal share would all fall due in the same deck.
		_, d.carry[i] = math.Modf(0.5 + float64(i)*math.Phi)
	}
	return d
}

// newDealer is that of the setup's mix, or job.
func (s *setup) newDealer(seed int64, stream uint64, limit int64) *dealer {
	if s.config.Job {
		limit = min(limit, s.plan.Tasks)
	}
	d := newDealer(s.mix, seed, stream, limit)
	d.numbered = s.config.Job
	return d
}

// newBackgroundDealer deals only the operation with the given index.
func newBackgroundDealer(mix []Operation, op int, seed int64, stream uint64, limit int64) *dealer {
	alone := make([]Operation, len(mix))
	alone[op].Share = 1
	return newDealer(alone, seed, stream+uint64(op+1)<<32, limit)
}

// deal fills as much of hand as the limit allows, and returns that part.
func (d *dealer) deal(hand []card) []card {
	d.mu.Lock()
	defer d.mu.Unlock()
	hand = hand[:min(int64(len(hand)), d.left.Load())]
	d.left.Add(-int64(len(hand)))
	for rest := hand; len(rest) > 0; {
		if d.next == len(d.deck) {
			d.shuffle()
		}
		n := copy(rest, d.deck[d.next:])
		d.next, rest = d.next+n, rest[n:]
	}
	if d.numbered {
		for i, c := range hand {
			hand[i], d.dealt = newCard(c.op(), d.dealt), d.dealt+1
		}
	}
	return hand
}

// close ends the dealing.
func (d *dealer) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.left.Store(0)
}

// shuffle makes the next deck, putting each new card in a random place as it goes.
func (d *dealer) shuffle() {
	d.deck, d.next = d.deck[:0], 0
	for op := range d.mix {
		// The conversion rounds the product, so that every processor deals the same cards.
		whole, fraction := math.Modf(d.carry[op] + float64(deckSize*d.mix[op].Share))
		d.carry[op] = fraction
		for range int(whole) {
			last := len(d.deck)
			place, _ := bits.Mul64(d.random.next(), uint64(last+1))
			d.deck = append(d.deck, newCard(op, int64(d.random.next())))
			d.deck[place], d.deck[last] = d.deck[last], d.deck[place]
		}
	}
}

// A splitMix is the SplitMix64 generator.
type splitMix uint64

func (s *splitMix) next() uint64 {
	*s += 0x9E3779B97F4A7C15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}
