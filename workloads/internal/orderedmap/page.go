package orderedmap

const (
	// fanout is small because an STM copies a whole page to change one entry. A larger fanout needs more steps in floor.
	fanout = 32
	// leastFill is well under half, so that a page which has just split is far from being merged again.
	leastFill = fanout / 4
	// usualFill is about what random inserts leave, which is ln 2 of a page.
	usualFill = 22
)

// A page is the content of one node of a B+tree: sorted keys, each with a slot. It has
// fixed arrays, so a copy is one allocation, and the collector never scans a leaf.
type page[Slot any] struct {
	pageKeys
	slots [fanout]Slot
}

type pageKeys struct {
	height int32 // 0 for a leaf
	n      int32
	keys   [fanout]int32 // the unused ones are noKey, so a search can ignore n
}

// Class is the name that --explain gives to a Var of this type.
func (page[Slot]) Class() string {
	if _, isLeaf := any(new(Slot)).(*int); isLeaf {
		return "B+tree leaf"
	}
	return "B+tree branch"
}

// floor returns the position of the last key that is at most key, or 0 if there is none. It is a binary search, unrolled.
func (p *pageKeys) floor(key int) int {
	at := p.probe(0, fanout/2, key)
	at = p.probe(at, fanout/4, key)
	at = p.probe(at, fanout/8, key)
	at = p.probe(at, fanout/16, key)
	return p.probe(at, 1, key)
}

// probe moves on by step, unless the key there is too high. It uses the sign
// of a difference, because a jump on a random key would often be mispredicted.
func (p *pageKeys) probe(at, step, key int) int {
	return at + step&^((key-int(p.keys[(at+step)&(fanout-1)]))>>31)
}

// find returns the position that key has, or would have.
func (p *pageKeys) find(key int) (at int, found bool) {
	at = p.floor(key)
	if int(p.keys[at]) < key {
		return at + 1, false
	}
	return at, int(p.keys[at]) == key
}

// fill replaces the page's entries. They may be some of its own.
func (p *page[Slot]) fill(keys []int32, slots []Slot) {
	p.n = int32(copy(p.keys[:], keys))
	clear(p.slots[copy(p.slots[:], slots):])
	for at := p.n; at < fanout; at++ {
		p.keys[at] = noKey
	}
}

// insert needs a page that is not full.
func (p *page[Slot]) insert(at int, key int32, slot Slot) {
	copy(p.keys[at+1:], p.keys[at:p.n])
	copy(p.slots[at+1:], p.slots[at:p.n])
	p.n, p.keys[at], p.slots[at] = p.n+1, key, slot
}

func (p *page[Slot]) remove(at int) {
	p.n--
	copy(p.keys[at:p.n], p.keys[at+1:])
	copy(p.slots[at:p.n], p.slots[at+1:])
	p.keys[p.n], p.slots[p.n] = noKey, *new(Slot)
}

// share deals out the entries of two neighbouring pages again, so that p has the first n.
func (p *page[Slot]) share(right *page[Slot], n int32) {
	keys := append(append(make([]int32, 0, 2*fanout), p.keys[:p.n]...), right.keys[:right.n]...)
	slots := append(append(make([]Slot, 0, 2*fanout), p.slots[:p.n]...), right.slots[:right.n]...)
	p.fill(keys[:n], slots[:n])
	right.fill(keys[n:], slots[n:])
}
