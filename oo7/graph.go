package oo7

const (
	outDegree = 6       // outgoing connections of each atomic part
	maxLength = 100_000 // of a connection
	maxParts  = 256     // in a composite, since a position is a byte
)

// graph is what never changes about a composite's atomic parts, connections included. Its slices
// hold no pointers. Connection number outDegree*p + k is the k-th that leaves the part at position p.
type graph struct {
	// destinations stands apart from connections so that a walk reads six bytes for each part.
	destinations [][outDegree]uint8
	parts        []partInfo
	connections  []connection
	incoming     []uint16 // connection numbers, grouped by destination
}

type partInfo struct {
	id        int32
	composite int32
	// The part's incoming connections are incoming[firstIn : firstIn+inDegree].
	firstIn, inDegree uint16
	kind              uint8
}

// connection packs a length above a byte for the type.
type connection uint32

func (c connection) length() int { return int(c >> 8) }
func (c connection) kind() uint8 { return uint8(c) }

// connect draws the connections: a ring, which keeps every part reachable, then random ones.
func (g *graph) connect(rng *generator) {
	n := len(g.parts)
	g.destinations = make([][outDegree]uint8, n)
	g.connections = make([]connection, n*outDegree)
	add := func(from, k, to int) {
		kind := rng.below(kinds)
		length := 1 + rng.below(maxLength)
		g.destinations[from][k] = uint8(to)
		g.connections[from*outDegree+k] = connection(length<<8 | kind)
		g.parts[to].inDegree++
	}
	for from := range n {
		add(from, 0, (from+1)%n)
	}
	for from := range n {
		for k := 1; k < outDegree; k++ {
			add(from, k, rng.below(n))
		}
	}

	// A counting sort by destination gives the incoming lists.
	var next [maxParts]uint16
	var total uint16
	for p := range g.parts {
		g.parts[p].firstIn, next[p] = total, total
		total += g.parts[p].inDegree
	}
	g.incoming = make([]uint16, total)
	for from := range g.destinations {
		for k, to := range &g.destinations[from] {
			g.incoming[next[to]] = uint16(from*outDegree + k)
			next[to]++
		}
	}
}

// walk searches depth first from the root part, following every connection, and returns the
// positions in the order of their first visit. The result is stored in order.
func (g *graph) walk(order *[maxParts]uint8) []uint8 {
	var (
		seen         [maxParts]bool
		path         [maxParts]uint8 // the parts between the root and at
		at, depth    uint8
		last         uint8 // index in order of the latest visit
		destinations = g.destinations
	)
	seen[0], order[0] = true, 0
	for {
		// A connection that was followed leads to a part that is seen, so looking at all six again
		// after a return finds the right one, and the path needs no cursors.
		var next uint8
		switch to := &destinations[at]; {
		case !seen[to[0]]:
			next = to[0]
		case !seen[to[1]]:
			next = to[1]
		case !seen[to[2]]:
			next = to[2]
		case !seen[to[3]]:
			next = to[3]
		case !seen[to[4]]:
			next = to[4]
		case !seen[to[5]]:
			next = to[5]
		case depth == 0:
			return order[:int(last)+1]
		default:
			depth--
			at = path[depth]
			continue
		}
		path[depth] = at
		depth++
		last++
		at, seen[next], order[last] = next, true, next
	}
}
