package sim

import (
	"cmp"
	"unsafe"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A line is the cache state of a cell, or of one of an engine's own words. A word gets a line only once it has been
// stored to or watched. Every core is taken to hold all other words.
type line struct {
	// word keeps the word alive. Otherwise its address could be reused, at a time that depends on the collector.
	word *stm.Word
	// freeAt is when the latest request in the line's queue is served, or 0.
	freeAt picos
	// size is the size of a cell's value, which lies on other cache lines.
	size int
	// sets is where the table has the line's sets of cores.
	sets uint32
	// stored says that the line has had a store, and dirty that no other core has loaded it since. written says that
	// the cell's value has been written.
	stored, dirty, written bool
}

// Each line has three sets of cores. The holders can load the line at no extra cost, and a lone holder can also
// store to it at no extra cost. The valueHolders hold a cell's value in the same way. The watchers are waiting for
// a store to the line.
const (
	holders = iota
	valueHolders
	watchers
	setsPerLine
)

const (
	// mostLines bounds the table, and the dead cells that it keeps alive. It is emptied when full.
	mostLines = 1 << 19

	pageBits   = 16
	granuleLog = 3 // no two words begin within the same 8 bytes
	granules   = 1 << (pageBits - granuleLog)
)

// A page covers a range of addresses in granules of 8 bytes, and gives the position of each granule's line. Most
// granules have no line. The bitmap has says so while touching far less of the host's cache than position would.
type page struct {
	has      [granules / 64]uint64
	position [granules]uint32
}

// A lineTable finds a line by its word's address. It is consulted at every step, so it is a page table: unlike a
// hash table, a page table keeps neighbouring cells together.
type lineTable struct {
	lines []line
	// sets has the sets of every line. Each set takes width words.
	sets   coreSet
	width  int
	pages  map[uintptr]*page
	recent [recentPages]recentPage
}

const recentPages = 1 << 12

// No word is on page 0, so the zero recentPage stands for none.
type recentPage struct {
	number uintptr
	page   *page
}

// noLines stands for every page that has no lines.
var noLines page

// find returns word's line, or nil. It is valid until the next add, by any thread.
func (t *lineTable) find(word *stm.Word) *line {
	if p, granule := t.pageOf(word); p.hasLine(granule) {
		return &t.lines[p.position[granule]]
	}
	return nil
}

// lacking returns word's line only if the given set of that line lacks the core. Nearly every step calls it, and it
// nearly always returns nil, so that path avoids touching the line itself.
func (t *lineTable) lacking(word *stm.Word, which int, c coreBit) *line {
	p, granule := t.pageOf(word)
	if !p.hasLine(granule) {
		return nil
	}
	position := int(p.position[granule])
	if t.sets[(position*setsPerLine+which)*t.width+c.word]&c.bit != 0 {
		return nil
	}
	return &t.lines[position]
}

func (p *page) hasLine(granule uintptr) bool { return p.has[granule/64]>>(granule%64)&1 != 0 }

func (t *lineTable) pageOf(word *stm.Word) (_ *page, granule uintptr) {
	address := uintptr(unsafe.Pointer(word))
	r := &t.recent[address>>pageBits%recentPages]
	if r.number != address>>pageBits {
		t.recall(address >> pageBits)
	}
	return r.page, address % (1 << pageBits) >> granuleLog
}

func (t *lineTable) recall(number uintptr) {
	t.recent[number%recentPages] = recentPage{number, cmp.Or(t.pages[number], &noLines)}
}

// set returns one of a line's sets. It is valid as long as the line.
func (t *lineTable) set(l *line, which int) coreSet {
	return t.sets[int(l.sets)+which*t.width:][:t.width]
}

// holds reports whether one of a line's sets has a core.
func (t *lineTable) holds(l *line, which int, c coreBit) bool {
	return t.sets[int(l.sets)+which*t.width+c.word]&c.bit != 0
}

// add returns a new line for a word that has none. The given cores hold it and its value.
func (t *lineTable) add(word *stm.Word, held coreSet) *line {
	if t.pages == nil || len(t.lines) == mostLines {
		*t = lineTable{pages: map[uintptr]*page{}, width: len(held), lines: t.lines[:0], sets: t.sets[:0]}
	}
	p, granule := t.pageOf(word)
	if p == &noLines {
		number := uintptr(unsafe.Pointer(word)) >> pageBits
		p = new(page)
		t.pages[number] = p
		t.recall(number)
	}
	t.lines = append(t.lines, line{word: word, sets: uint32(len(t.sets))})
	for range setsPerLine {
		t.sets = append(t.sets, held...)
	}
	l := &t.lines[len(t.lines)-1]
	clear(t.set(l, watchers))
	p.has[granule/64] |= 1 << (granule % 64)
	p.position[granule] = uint32(len(t.lines) - 1)
	return l
}

// restart keeps the caches warm for a job whose time begins again at zero.
func (t *lineTable) restart() {
	for i := range t.lines {
		t.lines[i].freeAt = 0
		clear(t.set(&t.lines[i], watchers))
	}
}
