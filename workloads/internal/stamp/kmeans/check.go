package kmeans

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// Check tests the state after the last round. endRound has already checked each round.
func (c *clustering) Check(ctx context.Context) (workloads.Outcome, error) {
	if err := c.checkCleared(ctx); err != nil {
		return nil, err
	}
	var (
		sizes            = make([]int, len(c.sizes))
		occupied         int
		inertia, squares float64
	)
	for i := range c.membership {
		cluster := int(c.membership[i].Load())
		if cluster < 0 {
			return nil, fmt.Errorf("point %d is in no cluster", i)
		}
		sizes[cluster]++
		inertia += float64(squaredDistance(c.points.at(i), c.centres.at(cluster)))
	}
	if !slices.Equal(sizes, c.sizes) {
		return nil, errors.New("the clusters' sizes are not those that the points give")
	}
	origin := make([]float32, c.points.dimensions)
	for i, size := range sizes {
		if size > 0 {
			occupied, squares = occupied+1, squares+float64(squaredDistance(c.centres.at(i), origin))
		}
	}
	return workloads.Outcome{
		"rounds": workloads.Number(c.rounds), "clusters": workloads.Number(occupied),
		"inertia": workloads.Number(inertia), "centre_squares": workloads.Number(squares),
	}, nil
}

// checkCleared tests that every Var is ready for a round.
func (c *clustering) checkCleared(ctx context.Context) error {
	for i := range c.clusters {
		if err := c.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
			cluster := &c.clusters[i]
			cleared := cluster.size.Get(tx) == 0 && c.claims.Get(tx) == 0 && c.changes.Get(tx) == changeCount{}
			for d := range cluster.sums {
				cleared = cleared && cluster.sums[d].Get(tx) == sum{}
			}
			if !cleared {
				return errors.New("the sums and counts of the last round were not all cleared")
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// State has the centres to the last bit, which depends on the order in which the points were added.
func (c *clustering) State(context.Context) (string, error) {
	return fmt.Sprintf("rounds=%d centres=%08x", c.rounds, crc32.ChecksumIEEE(fmt.Append(nil, c.centres.values))), nil
}
