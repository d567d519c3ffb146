package kmeans

import (
	"context"
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A problem is to cluster the points once for each number of clusters from fewest to most.
type problem struct {
	points       points
	fewest, most int
	threshold    float32
}

// A clustering works in rounds. In each, the threads claim a few points at a time, find the nearest
// centre of each with no transaction, and add the point to that cluster's sums. After a barrier, one thread
// moves each centre to the mean of its points, and decides whether there is another round.
//
// That thread also checks the round, since it clears the sums that would show a lost update.
type clustering struct {
	problem
	mem      *stm.Memory
	clusters []cluster
	claims   stm.Var[claimCount]
	changes  stm.Var[changeCount]

	// membership has each point's cluster. Only the thread that claimed a point touches its element. The elements are
	// atomic because a faulty engine can let two threads claim the same point.
	membership []atomic.Int32
	// claimed counts each thread's claims in the latest round.
	claimed []int

	// The rest changes only between rounds.
	centres points
	sizes   []int // of the clusters, in the latest round
	// round counts the rounds with the present number of clusters, and rounds counts all rounds.
	round, rounds int
	done          bool
}

// A cluster has a Var for each word that STAMP shares.
type cluster struct {
	size stm.Var[clusterSize]
	sums []stm.Var[sum]
}

type (
	clusterSize int32
	// A sum counts its terms, since rounding would hide a lost term.
	sum struct {
		total float32
		terms clusterSize
	}
	claimCount  int
	changeCount struct{ points, reports int }
)

// Class is the name that --explain gives to a Var of this type.
func (clusterSize) Class() string { return "cluster size" }
func (sum) Class() string         { return "cluster sum" }
func (claimCount) Class() string  { return "task queue" }
func (changeCount) Class() string { return "change count" }

const (
	pointsPerClaim = 3
	// mostRounds is for each number of clusters.
	mostRounds = 501
	// centreSeed picks the first centres.
	centreSeed = 7
	// stepsPerCoordinate is what one term of a distance costs, for [workloads.Thread.Work].
	stepsPerCoordinate = 1
)

// The medium-grained baseline has one lock for the round's counts, and spreads the clusters over the other locks.
const (
	lockCounts   stm.LockSet = stm.LockStructure << 1
	clusterLocks             = 30
)

func lockOf(cluster int) stm.TxOption { return stm.Locks(0, lockCounts<<(1+cluster%clusterLocks)) }

func lockName(class stm.LockSet) string {
	return []string{"structure", "counts", "cluster"}[min(bits.TrailingZeros32(uint32(class)), 2)]
}

func build(ctx context.Context, mem *stm.Memory, p problem, threads int) (*clustering, error) {
	c := &clustering{problem: p, mem: mem, clusters: make([]cluster, p.most), membership: make([]atomic.Int32, p.points.count()), claimed: make([]int, threads)}
	for i := range c.clusters {
		c.clusters[i].sums = make([]stm.Var[sum], p.points.dimensions)
	}
	c.start(p.fewest)
	// A Var's first use is slower, and is no part of the job. checkCleared uses each Var once, before the job starts.
	return c, c.checkCleared(ctx)
}

// start picks random points as the centres of so many clusters.
func (c *clustering) start(clusters int) {
	random := stamp.NewRandom(centreSeed)
	c.centres, c.sizes, c.round = points{dimensions: c.points.dimensions}, make([]int, clusters), 0
	for range clusters {
		c.centres.values = append(c.centres.values, c.points.at(random.Below(c.points.count()))...)
	}
	for i := range c.membership {
		c.membership[i].Store(-1)
	}
}

func (c *clustering) Run(t *workloads.Thread) error {
	for !c.done {
		if err := c.assign(t); err != nil {
			return err
		}
		if err := t.Sequential(func() error { return c.endRound(t) }); err != nil {
			return err
		}
	}
	return nil
}

// assign is one thread's part of a round. The thread's ID decides its first points, so it needs no claim for them.
func (c *clustering) assign(t *workloads.Thread) error {
	var changed, claimed int
	for first, n := t.ID()*pointsPerClaim, len(c.membership); first < n; claimed++ {
		for i := first; i < min(first+pointsPerClaim, n); i++ {
			point := c.points.at(i)
			nearest := c.centres.nearest(point)
			t.Work(stepsPerCoordinate * len(c.centres.values))
			if c.membership[i].Load() != int32(nearest) {
				c.membership[i].Store(int32(nearest))
				changed++
			}
			if err := t.Atomically(opAdd, func(tx *stm.Tx) error { c.clusters[nearest].add(tx, point); return nil }, lockOf(nearest)); err != nil {
				return err
			}
		}
		if first+pointsPerClaim >= n {
			break
		}
		if err := t.Atomically(opClaim, func(tx *stm.Tx) error {
			claims := c.claims.Get(tx)
			c.claims.Set(tx, claims+1)
			first = (t.Threads() + int(claims)) * pointsPerClaim
			return nil
		}, stm.Locks(0, lockCounts)); err != nil {
			return err
		}
	}
	c.claimed[t.ID()] = claimed
	return t.Atomically(opReport, func(tx *stm.Tx) error {
		before := c.changes.Get(tx)
		c.changes.Set(tx, changeCount{before.points + changed, before.reports + 1})
		return nil
	}, stm.Locks(0, lockCounts))
}

// add reads each word before it writes it, as STAMP does.
func (c *cluster) add(tx *stm.Tx, point []float32) {
	c.size.Set(tx, c.size.Get(tx)+1)
	for d, value := range point {
		s := c.sums[d].Get(tx)
		c.sums[d].Set(tx, sum{s.total + value, s.terms + 1})
	}
}

// collect clears the cluster, sets centre to the mean of its points, and says how many they were.
// The centre of an empty cluster becomes NaN, as in STAMP, so the cluster stays empty.
func (c *cluster) collect(tx *stm.Tx, centre []float32) (int, error) {
	size := c.size.Get(tx)
	for d := range centre {
		s := c.sums[d].Get(tx)
		if s.terms != size {
			return 0, fmt.Errorf("%w: a cluster of %d points has a sum of %d terms", workloads.ErrInvalid, size, s.terms)
		}
		if centre[d] = s.total / float32(size); size > 0 {
			c.sums[d].Set(tx, sum{})
		}
	}
	if size > 0 {
		c.size.Set(tx, 0)
	}
	return int(size), nil
}

// endRound is the sequential step.
func (c *clustering) endRound(t *workloads.Thread) error {
	var (
		added, claimed int
		claims         claimCount
		changes        changeCount
	)
	for i := range c.sizes {
		if err := t.Atomically(opCollect, func(tx *stm.Tx) (err error) {
			c.sizes[i], err = c.clusters[i].collect(tx, c.centres.at(i))
			return err
		}, lockOf(i)); err != nil {
			return err
		}
		added += c.sizes[i]
	}
	if err := t.Atomically(opCollect, func(tx *stm.Tx) error {
		claims, changes = c.claims.Get(tx), c.changes.Get(tx)
		c.claims.Set(tx, 0)
		c.changes.Set(tx, changeCount{})
		return nil
	}, stm.Locks(0, lockCounts)); err != nil {
		return err
	}
	for _, n := range c.claimed {
		claimed += n
	}
	c.round, c.rounds = c.round+1, c.rounds+1
	n := len(c.membership)
	switch {
	case added != n:
		return fmt.Errorf("%w: the clusters of round %d have %d points, not %d", workloads.ErrInvalid, c.rounds, added, n)
	case int(claims) != claimed || changes.reports != t.Threads():
		return fmt.Errorf("%w: round %d counts %d of %d claims, and %d of %d reports", workloads.ErrInvalid, c.rounds, claims, claimed, changes.reports, t.Threads())
	case float32(changes.points)/float32(n) > c.threshold && c.round < mostRounds:
	case len(c.sizes) < c.most:
		c.start(len(c.sizes) + 1)
	default:
		c.done = true
	}
	return nil
}
