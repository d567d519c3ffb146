package sim

import "math"

// Costs are what a machine takes for each kind of event, in nanoseconds.
type Costs struct {
	// These four are the costs of an engine's steps on a line that the core already has. Reload is a load from the same
	// line as the step before. Store is any atomic operation that writes. Release is a store that the core does not
	// wait for.
	Load    float64 `json:"load"`
	Reload  float64 `json:"reload"`
	Store   float64 `json:"store"`
	Release float64 `json:"release"`
	// Word is each word of an engine's [stm.Thread.PrivateWork].
	Word float64 `json:"word"`
	// Move is the time to transfer one line between cores. Fetch is what a transfer adds to a Load when many
	// independent misses overlap. Move, Fetch and FetchKB were measured between the same two cores. The [Topology]
	// gives the distances, so only the ratios of these three count: they say how far misses overlap.
	Move  float64 `json:"move"`
	Fetch float64 `json:"fetch"`
	// Copy is the fixed cost of a private copy, and CopyKB is the cost of copying 1,024 bytes. FetchKB is the extra
	// cost of copying or reading 1,024 bytes that another core wrote.
	Copy    float64 `json:"copy"`
	CopyKB  float64 `json:"copy_kb"`
	FetchKB float64 `json:"fetch_kb"`
	// Transaction is the cost of an empty transaction, and Abort is the cost of unwinding an attempt.
	Transaction float64 `json:"transaction"`
	Abort       float64 `json:"abort"`

	// Spin and Yield are one round of a wait. Yield is also a switch between threads.
	Spin  float64 `json:"spin"`
	Yield float64 `json:"yield"`
	// Signal is what waking an idle core costs the waker, and Wake is how soon the idle core runs. Steal is how much
	// longer the idle core waits before it takes a woken thread from the waker's core.
	Signal float64 `json:"signal"`
	Wake   float64 `json:"wake"`
	Steal  float64 `json:"steal"`
	// An idle core sleeps for ShortSleep if that is enough, and otherwise for at least LongSleep.
	ShortSleep float64 `json:"short_sleep"`
	LongSleep  float64 `json:"long_sleep"`
	// Slice is how long a thread keeps a core that others want.
	Slice float64 `json:"slice"`
}

// A Price is what one kind of operation costs on one engine.
type Price struct {
	// WorkNS is the operation's own work for each access.
	WorkNS  float64
	Private Private
	// Factor multiplies WorkNS and Private, and the costs of the engine's steps and copies.
	Factor float64
}

// prices are a model's costs in picos. The costs of computing differ by thread, and are in localPrices.
type prices struct {
	Costs
	slowdown                         float64
	near, far                        picos
	spin, yield, signal, wake, steal picos
	shortSleep, longSleep, slice     picos
	// overlap is how many steps a core can take while a miss is outstanding.
	overlap uint64
	// missesPerByte is what each byte past a value's first line adds to the value's miss, as a fraction of one miss.
	missesPerByte float64
}

// localPrices are the costs of one thread's computing, at its present pace.
type localPrices struct {
	load, reload, store, release, word, copy, copyKB picos
	transaction, attempt, abort, read, write         picos
	// reach is the most bytes that the work after an access can have looked at.
	reach int
}

// longestCost keeps products of costs from overflowing.
const longestCost = 1e15

// toPicos is never zero, so that time passes in every loop.
func toPicos(ns float64) picos {
	return max(picos(math.Round(min(ns*float64(nanosecond), longestCost))), 1)
}

func (m *Model) prices() prices {
	c := m.Costs
	return prices{
		c, m.Slowdown, toPicos(m.Topology.Near), toPicos(m.Topology.Far),
		toPicos(c.Spin), toPicos(c.Yield), toPicos(c.Signal), toPicos(c.Wake), toPicos(c.Steal),
		toPicos(c.ShortSleep), toPicos(c.LongSleep), toPicos(c.Slice),
		uint64(c.Move / (c.Load + c.Fetch)), c.FetchKB / c.Move / (1 << 10),
	}
}

func (c *prices) local(p Price, pace float64) localPrices {
	slowed := c.slowdown * pace
	scale := min(p.Factor*slowed, MostFactor)
	scaled := func(ns float64) picos { return toPicos(ns * scale) }
	// Reading bytes is taken to be twice as fast as copying them.
	reach := min(2<<10*p.WorkNS/c.CopyKB, math.MaxInt32)
	return localPrices{
		scaled(c.Load), scaled(c.Reload), scaled(c.Store), scaled(c.Release), scaled(c.Word), scaled(c.Copy), scaled(c.CopyKB),
		scaled(c.Transaction), scaled(p.Private.Attempt), toPicos(c.Abort * slowed), scaled(p.WorkNS + p.Private.Read), scaled(p.WorkNS + p.Private.Write),
		max(int(reach), cacheLine),
	}
}

const cacheLine = 64
