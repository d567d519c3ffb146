package sim

import "math"

// Costs are what a machine takes for each kind of event, in nanoseconds.
type Costs struct {
	// Load and Store are an engine's steps on a line that the core has.
	Load  float64 `json:"load"`
	Store float64 `json:"store"`
	// Fetch and Take are what a load and a store cost beyond that, if another core has
	// the line. They are short of a whole Move, since a processor overlaps its misses.
	// It cannot for a line that cores are fighting over.
	Fetch float64 `json:"fetch"`
	Take  float64 `json:"take"`
	Move  float64 `json:"move"`
	// Copy is a private version's cost, and CopyKB that of each 1,024 bytes. FetchKB is
	// what those cost beyond that, or beyond reading them, if another core wrote them.
	Copy    float64 `json:"copy"`
	CopyKB  float64 `json:"copy_kb"`
	FetchKB float64 `json:"fetch_kb"`
	// Transaction is an empty one, and Abort the unwinding of an attempt.
	Transaction float64 `json:"transaction"`
	Abort       float64 `json:"abort"`

	// Spin and Yield are one round of a wait. Yield is also a switch between threads.
	Spin  float64 `json:"spin"`
	Yield float64 `json:"yield"`
	// Signal is what waking an idle core costs the waker, and Wake how soon that core runs.
	// Steal is how much longer it leaves a woken thread for its waker's core.
	Signal float64 `json:"signal"`
	Wake   float64 `json:"wake"`
	Steal  float64 `json:"steal"`
	// An idle core sleeps for ShortSleep if that is enough, and otherwise for at least LongSleep.
	ShortSleep float64 `json:"short_sleep"`
	LongSleep  float64 `json:"long_sleep"`
	// Slice is how long a thread keeps a core that others want.
	Slice float64 `json:"slice"`
}

// prices are Costs in the machine's own unit.
type prices struct {
	Costs
	fetch, take, move, fetchKB, abort picos
	spin, yield, signal, wake, steal  picos
	shortSleep, longSleep, slice      picos
}

// localPrices are those that an engine's factor applies to.
type localPrices struct {
	load, store, copy, copyKB, transaction, work picos
	// reach is the most bytes that the work after an access can have looked at.
	reach int
}

// toPicos is never zero, so that time passes in every loop.
func toPicos(ns float64) picos { return max(picos(math.Round(ns*float64(nanosecond))), 1) }

func (c Costs) prices() prices {
	return prices{
		c, toPicos(c.Fetch), toPicos(c.Take), toPicos(c.Move), toPicos(c.FetchKB), toPicos(c.Abort),
		toPicos(c.Spin), toPicos(c.Yield), toPicos(c.Signal), toPicos(c.Wake), toPicos(c.Steal),
		toPicos(c.ShortSleep), toPicos(c.LongSleep), toPicos(c.Slice),
	}
}

func (c *Costs) local(p Price) localPrices {
	scaled := func(ns float64) picos { return toPicos(ns * p.Factor) }
	// Reading bytes is taken to be twice as fast as copying them.
	reach := min(2<<10*toPicos(p.WorkNS)/toPicos(c.CopyKB), math.MaxInt32)
	return localPrices{
		scaled(c.Load), scaled(c.Store), scaled(c.Copy), scaled(c.CopyKB), scaled(c.Transaction), scaled(p.WorkNS),
		max(int(reach), cacheLine),
	}
}

const cacheLine = 64
