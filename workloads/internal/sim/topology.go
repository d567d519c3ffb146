package sim

import (
	"cmp"
	"fmt"

	"github.com/stmbench7-go/stmbench7/internal/param"
	"github.com/stmbench7-go/stmbench7/workloads/internal/placement"
	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Topology is how a machine's cores are laid out. A group is the cores that are near each other: a socket, or a chiplet.
type Topology struct {
	Groups         int `json:"groups"`
	GroupCores     int `json:"group_cores"`
	ThreadsPerCore int `json:"threads_per_core"`
	// Near and Far are the nanoseconds that a cache line takes from one core to another, within a group and between two.
	Near float64 `json:"near_ns"`
	Far  float64 `json:"far_ns"`
}

const mostGroupCores, mostThreadsPerCore = 4096, 8

// check tests the limits. In an error, name turns a field's JSON name into the name that the user wrote.
func (t Topology) check(name func(field string) string) error {
	err := cmp.Or(
		param.InRange(name("groups"), t.Groups, 1, mostGroupCores),
		param.InRange(name("group_cores"), t.GroupCores, 1, mostGroupCores),
		param.InRange(name("threads_per_core"), t.ThreadsPerCore, 1, mostThreadsPerCore),
		param.InRange(name("near_ns"), t.Near, LeastCost, MostCost),
		param.InRange(name("far_ns"), t.Far, LeastCost, MostCost))
	if err == nil && t.Far < t.Near {
		return fmt.Errorf("%s is %g ns, which is less than the %g ns of %s", name("far_ns"), t.Far, t.Near, name("near_ns"))
	}
	return err
}

// Place returns the n hardware threads that a simulation runs on, in the order in which threads get them. Threads
// that are not pinned spread out, as under an operating system's scheduler. A machine that is too small gets more
// groups.
func (t Topology) Place(n int, pin record.Pin) []placement.Processor {
	var all []placement.Processor
	groups := max(min(t.Groups, n), 1+(n-1)/(t.GroupCores*t.ThreadsPerCore))
	for group := range groups {
		for core := range min(t.GroupCores, n) {
			for range t.ThreadsPerCore {
				all = append(all, placement.Processor{ID: len(all), Socket: group, Group: group, Core: group*t.GroupCores + core})
			}
		}
	}
	return placement.Order(all, cmp.Or(pin, record.PinSpread))[:n]
}

// sharedCoreGain is how much more a core computes with all of its hardware threads busy than with one. It is the middle of the
// 1.1 and 1.3 that Denis Bakhvalov measures in chapter 13 of "Performance Analysis and Tuning on Modern CPUs".
const sharedCoreGain = 1.2

// pace is the factor by which a thread's computing slows down when busy hardware threads share its core, its own included.
func pace(busy int) float64 { return max(float64(busy)/sharedCoreGain, 1) }
