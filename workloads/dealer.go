package workloads

import (
	"math"
	"math/bits"
	"slices"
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

// A dealer hands out one seeded sequence of cards, in shuffled decks. A deck holds a whole number of cards for each
// operation, and the fraction carries over to the next deck. For example, an operation with a share of 0.5% has one
// card in every second deck. So after any number of decks each count is within one of its exact share, whatever the
// seed. A rare operation that takes much of the time is thus not left to luck.
//
// If the dealer shuffled the decks, threads would queue for it. But a deck's content can be computed from its
// number alone. So the dealer only hands out places in the sequence, and each thread shuffles the decks that it
// needs.
type dealer struct {
	mix []Operation
	// numbered is for a job: a card's seed is then its place in the sequence.
	numbered bool
	random   splitMix // the generator's state at the first card
	limit    int64

	_    cacheLinePad
	left atomic.Int64 // how many more may be dealt
	_    cacheLinePad
}

// newDealer deals at most limit cards. Each stream of a seed is a sequence of its own.
func newDealer(mix []Operation, seed int64, stream uint64, limit int64) *dealer {
	d := &dealer{mix: mix, random: splitMix(seed), limit: limit}
	d.left.Store(limit)
	d.random = splitMix(d.random.next() + stream)
	d.random = splitMix(d.random.next())
	return d
}

// newDealer returns a dealer for the setup's mix or job.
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

// claim takes up to n places in the sequence.
func (d *dealer) claim(n int64) (from, to int64) {
	for {
		left := d.left.Load()
		if n = min(n, left); n == 0 || d.left.CompareAndSwap(left, left-n) {
			return d.limit - left, d.limit - left + n
		}
	}
}

func (d *dealer) dealt() int64 { return d.limit - d.left.Load() }

// close ends the dealing.
func (d *dealer) close() { d.left.Store(0) }

// all yields every card that is left.
func (d *dealer) all(yield func(card) bool) {
	for h := d.newHand(deckSize); ; {
		cards := h.draw()
		if len(cards) == 0 || slices.ContainsFunc(cards, func(c card) bool { return !yield(c) }) {
			return
		}
	}
}

// cardsOf returns how many cards of operation op the first decks hold together.
func (d *dealer) cardsOf(op int, decks int64) int64 {
	// The fractions start staggered, or operations of equal share would all fall due in the same deck.
	// The float64 conversions forbid a fused multiply-add, so that every processor deals the same cards.
	stagger := 0.5 + float64(float64(op)*math.Phi)
	return int64(stagger+float64(float64(decks*deckSize)*d.mix[op].Share)) - int64(stagger)
}

func (d *dealer) cardsIn(decks int64) (n int64) {
	for op := range d.mix {
		n += d.cardsOf(op, decks)
	}
	return n
}

// A hand is one thread's share of a dealer's cards.
type hand struct {
	dealer *dealer
	size   int64 // how many places it claims at once
	// The places from next up to end are claimed and not yet drawn.
	next, end int64
	deck      []card
	first     int64 // the place of the deck's first card
}

func (d *dealer) newHand(size int64) hand {
	return hand{dealer: d, size: size, deck: make([]card, 0, deckSize+len(d.mix))}
}

// draw returns the next cards, or none once the dealer has no more. They are valid until the next draw.
func (h *hand) draw() []card {
	if h.next == h.end {
		if h.next, h.end = h.dealer.claim(h.size); h.next == h.end {
			return nil
		}
	}
	if h.next >= h.first+int64(len(h.deck)) {
		h.shuffle()
	}
	cards := h.deck[h.next-h.first : min(h.end-h.first, int64(len(h.deck)))]
	h.next += int64(len(cards))
	return cards
}

// shuffle makes the deck that holds the next place, putting each new card in a random place as it goes.
func (h *hand) shuffle() {
	d, number := h.dealer, h.next/deckSize
	for d.cardsIn(number+1) <= h.next {
		number++
	}
	for h.first = d.cardsIn(number); h.first > h.next; h.first = d.cardsIn(number) {
		number--
	}
	deck, random := h.deck[:0], d.random.after(2*h.first) // each card takes two numbers
	for op := range d.mix {
		for range d.cardsOf(op, number+1) - d.cardsOf(op, number) {
			last := len(deck)
			place, _ := bits.Mul64(random.next(), uint64(last+1))
			deck = deck[:last+1]
			deck[last] = deck[place]
			deck[place] = newCard(op, int64(random.next()))
		}
	}
	if h.deck = deck; d.numbered {
		for i, c := range deck {
			deck[i] = newCard(c.op(), h.first+int64(i))
		}
	}
}

// A splitMix is the SplitMix64 generator.
type splitMix uint64

// after returns the generator as it will be after n numbers.
func (s splitMix) after(n int64) splitMix { return s + splitMix(n)*0x9E3779B97F4A7C15 }

func (s *splitMix) next() uint64 {
	*s = s.after(1)
	z := uint64(*s)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}
