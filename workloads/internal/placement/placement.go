// Package placement decides which processor each thread gets, on a real machine and on a virtual one alike.
package placement

import (
	"cmp"
	"slices"

	"github.com/stmbench7-go/stmbench7/workloads/record"
)

// A Processor is one hardware thread. Two processors that share a socket, group or core have the same number for it.
type Processor struct {
	ID int
	// A group is the cores of a socket that share their last-level cache: the whole socket, or one chiplet.
	Socket, Group, Core int
}

// Order returns the processors in the order in which threads get them.
//
// Under [record.PinCompact] a group fills before the next, and a socket too. Under [record.PinSpread] the sockets
// take turns, and so do the groups of each. Within those rules every core gets one thread before any gets two.
func Order(all []Processor, pin record.Pin) []Processor {
	// Each number of a place counts from 0 within the next larger unit, as a core does within its group.
	type place struct {
		Processor
		socket, group, core, thread int
	}
	var (
		places                          []place
		sockets, groups, cores, threads = ranks{}, ranks{}, ranks{}, ranks{}
	)
	for _, p := range all {
		places = append(places, place{p, sockets.of(0, p.Socket), groups.of(p.Socket, p.Group), cores.of(p.Group, p.Core), threads.of(p.Core, p.ID)})
	}
	slices.SortStableFunc(places, func(a, b place) int {
		if pin == record.PinCompact {
			return cmp.Or(a.socket-b.socket, a.group-b.group, a.thread-b.thread, a.core-b.core)
		}
		return cmp.Or(a.thread-b.thread, a.core-b.core, a.group-b.group, a.socket-b.socket)
	})
	ordered := make([]Processor, len(all))
	for i, p := range places {
		ordered[i] = p.Processor
	}
	return ordered
}

// ranks has the parts of each unit, in the order in which they were met.
type ranks map[int][]int

func (r ranks) of(unit, part int) int {
	if !slices.Contains(r[unit], part) {
		r[unit] = append(r[unit], part)
	}
	return slices.Index(r[unit], part)
}

// Count returns how many sockets, groups, cores and hardware threads the processors occupy. Repeats count once.
func Count(some []Processor) record.Topology {
	sockets, groups, cores, threads := map[int]bool{}, map[int]bool{}, map[int]bool{}, map[int]bool{}
	for _, p := range some {
		sockets[p.Socket], groups[p.Group], cores[p.Core], threads[p.ID] = true, true, true, true
	}
	return record.Topology{Sockets: len(sockets), Groups: len(groups), Cores: len(cores), HardwareThreads: len(threads)}
}
