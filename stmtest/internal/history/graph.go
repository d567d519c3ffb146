package history

import "slices"

// A dependency is why one attempt must come before another.
type dependency uint8

const (
	readFrom dependency = iota
	replacedBy
	sameAttempt // its snapshot precedes its commit
	endedBefore
)

type edge struct {
	from, to int32
	next     int32 // the next edge out of from
	kind     dependency
	read     Op
}

// A graph has a node or two for each attempt, followed by one for each instant.
type graph struct {
	attempts int32
	nodes    []node
	edges    []edge
	stack    []int32
	visited  int32
	cyclic   bool
}

type node struct {
	first int32 // its first edge
	// Tarjan's numbers. The component is named by its root's order, and is 0 until known.
	order, low, component int32
	// The last search that reached the node, and the edge by which it did.
	search, via int32
}

func (g *graph) reset(attempts, instants int) {
	g.attempts, g.edges, g.visited, g.cyclic = int32(attempts), g.edges[:0], 0, false
	g.nodes = filled(g.nodes, attempts+instants, node{first: nobody, search: nobody})
}

func (g *graph) add(from, to int32, kind dependency, read Op) {
	g.edges = append(g.edges, edge{from, to, g.nodes[from].first, kind, read})
	g.nodes[from].first = int32(len(g.edges) - 1)
}

// connect is Tarjan's algorithm for strongly connected components.
func (g *graph) connect(v int32) {
	g.visited++
	n, depth := &g.nodes[v], len(g.stack)
	n.order, n.low = g.visited, g.visited
	g.stack = append(g.stack, v)
	for e := n.first; e != nobody; e = g.edges[e].next {
		next := &g.nodes[g.edges[e].to]
		if next.order == 0 {
			g.connect(g.edges[e].to)
		}
		if next.component == 0 {
			n.low = min(n.low, next.low)
		}
	}
	if n.low == n.order {
		g.cyclic = g.cyclic || len(g.stack) > depth+1
		for _, member := range g.stack[depth:] {
			g.nodes[member].component = n.order
		}
		g.stack = g.stack[:depth]
	}
}

// shortestCycle returns the edges between the attempts of a cycle, or nil.
//
// Searching from every attempt is quadratic in the size of a component. So on a huge component, shortestCycle
// settles for the shortest cycle so far once its budget is spent.
func (g *graph) shortestCycle() (best []edge) {
	for v := range g.attempts {
		if g.nodes[v].order == 0 {
			g.connect(v)
		}
	}
	if !g.cyclic {
		return nil
	}
	budget := 1<<22 + 32*len(g.edges)
	for v := int32(0); v < g.attempts && len(best) != 2 && (budget > 0 || best == nil); v++ {
		limit := len(g.nodes)
		if best != nil {
			limit = len(best) - 1
		}
		if cycle := g.cycleThrough(v, limit, &budget); cycle != nil {
			best = cycle
		}
	}
	return best
}

// cycleThrough searches breadth first for a cycle of at most limit attempts. An instant adds nothing to a
// cycle's length, so it joins the level that reaches it. Instants go last in their level, so that a cycle is
// explained by reads and writes where it can be, and not by real time.
func (g *graph) cycleThrough(start int32, limit int, budget *int) []edge {
	level := []int32{start}
	for length := 1; length <= limit && len(level) > 0; length++ {
		var following []int32
		for k := 0; k < len(level); k++ {
			for e := g.nodes[level[k]].first; e != nobody; e = g.edges[e].next {
				*budget--
				to := g.edges[e].to
				n := &g.nodes[to]
				if n.component != g.nodes[start].component || n.search == start {
					continue
				}
				n.search, n.via = start, e
				switch {
				case to == start:
					return g.trace(start)
				case to >= g.attempts:
					level = append(level, to)
				default:
					following = append(following, to)
				}
			}
		}
		level = following
	}
	return nil
}

// trace follows the last search back from start, and leaves out the instants.
func (g *graph) trace(start int32) (cycle []edge) {
	for to := start; cycle == nil || to != start; {
		e := g.edges[g.nodes[to].via]
		for e.from >= g.attempts {
			e.from = g.edges[g.nodes[e.from].via].from
		}
		cycle, to = append(cycle, e), e.from
	}
	slices.Reverse(cycle)
	return cycle
}
