package stm

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/stmbench7-go/stmbench7/internal/release"
)

// This file is the only one that imports unsafe. It has the casts that hide a
// value's type, and an engine's metadata type, from the cell between them.

// A Version refers to one value of a Var. It is opaque and comparable. Unless the
// engine has [Traits.WritesInPlace], a committed version never changes, so equal
// versions hold equal values. The zero Version refers to nothing.
type Version struct{ p unsafe.Pointer }

func versionOf[T any](value *T) Version { return Version{unsafe.Pointer(value)} }
func valueOf[T any](v Version) *T       { return (*T)(v.p) }

// address does not keep the value alive. Values on the heap never move.
func (v Version) address() uint64 { return uint64(uintptr(v.p)) }

// A header precedes each version under WithProvenance. No type needs an alignment above headerBytes,
// so the value always follows its header at the same distance.
type header struct {
	_      [headerBytes - unsafe.Sizeof(uintptr(0))]byte
	origin *origin
}

const headerBytes = 8

// allocate returns a zero value for t to make a version of. The version is either private to t's
// attempt, or a Var's first.
func allocate[T any](t *Thread, private bool) *T {
	if t.provenance != nil {
		return allocateWithHeader[T](t, private)
	}
	return new(T)
}

func allocateWithHeader[T any](t *Thread, private bool) *T {
	v := &struct {
		header
		value T
	}{header: header{origin: t.originFor(reflect.TypeFor[T](), private)}}
	return &v.value
}

// origin returns the origin in v's header, or nil for the zero Version. Call it only if the Memory has
// provenance, since other versions have no header.
func (v Version) origin() *origin {
	if v.p == nil {
		return nil
	}
	return (*header)(unsafe.Add(v.p, -headerBytes)).origin
}

// A Cell is the part of a Var that engines work on. A new cell has a zero Word,
// a nil [Meta] pointer and a current version, and only one Memory ever sees it.
type Cell struct {
	// Word is the engine's to use, typically as a version number or a lock.
	Word Word

	current Version
	meta    unsafe.Pointer // until the first use, NewVar's value
	// identity is set last, and only once. Its top half is the hash. Its bottom
	// half is the owner's memoryID, mixed with the cell's address.
	identity uint64
}

// Current loads the cell's current version.
func (c *Cell) Current(t *Thread) Version {
	if points && t.stepped {
		t.beforeLoad(&c.current)
	}
	return Version{atomic.LoadPointer(&c.current.p)}
}

// Publish makes v the cell's current version.
func (c *Cell) Publish(t *Thread, v Version) {
	t.beforeStore(&c.current)
	atomic.StorePointer(&c.current.p, v.p)
}

// PublishRelease is a cheaper Publish, for a cell that t has locked. It is ordered as [Word.StoreRelease] is.
func (c *Cell) PublishRelease(t *Thread, v Version) {
	if points && t.stepped {
		t.releaseStep(&c.current)
	}
	release.StorePointer(&c.current.p, v.p)
}

// Replace publishes next if old is the current version, and reports whether it was.
func (c *Cell) Replace(t *Thread, old, next Version) bool {
	t.beforeStore(&c.current)
	return atomic.CompareAndSwapPointer(&c.current.p, old.p, next.p)
}

// Hash returns a number that never changes, for hash tables and filters. A thread gives consecutive
// numbers to the cells that it is the first to use. Two cells may have the same number.
func (c *Cell) Hash() uint32 { return uint32(atomic.LoadUint64(&c.identity) >> 32) }

// hashCloned is the bit of a hash that says that the value is a Cloner. Asking the value's type would
// take a table lookup at each write.
const hashCloned = 1 << 31

func (c *Cell) cloned() bool { return c.Hash()&hashCloned != 0 }

func (c *Cell) identityIn(id memoryID, hash uint32, cloner bool) uint64 {
	if hash &^= hashCloned; cloner {
		hash |= hashCloned
	}
	return uint64(hash)<<32 | uint64(uint32(id)^c.address())
}

// adopt gives an unused cell its identity and its first version. The function first makes that
// version, from NewVar's value if the cell has one.
//
// Several threads may race here. At each step the first store wins, and the identity is stored last,
// so a thread that sees the identity sees a complete cell.
func (c *Cell) adopt(identity uint64, first func(initial Version) Version) {
	initial := atomic.LoadPointer(&c.meta)
	if atomic.LoadUint64(&c.identity) != 0 { // if it is still 0, initial cannot be the engine's Meta pointer
		return
	}
	if atomic.LoadPointer(&c.current.p) == nil {
		atomic.CompareAndSwapPointer(&c.current.p, nil, first(Version{initial}).p)
	}
	if initial != nil {
		atomic.CompareAndSwapPointer(&c.meta, initial, nil)
	}
	atomic.CompareAndSwapUint64(&c.identity, 0, identity)
}

// adoptUnshared is adopt for a cell that no other goroutine can reach.
func (c *Cell) adoptUnshared(identity uint64, first Version) {
	if c.identity != 0 || c.meta != nil {
		panic("stm: Init of a Var that has a value already")
	}
	c.current, c.identity = first, identity
}

// owner returns the Memory that has adopted the cell. For an unused cell, or a
// copy of a used one, it returns a number that is no Memory's.
func (c *Cell) owner() memoryID {
	return memoryID(uint32(atomic.LoadUint64(&c.identity)) ^ c.address())
}

// address never changes, since a cell that is used escapes to the heap.
func (c *Cell) address() uint32 { return uint32(uintptr(unsafe.Pointer(c))) }

// peek is Current without a scheduling point.
func (c *Cell) peek() Version { return Version{atomic.LoadPointer(&c.current.p)} }

// swap and swapBack are Publish and Replace without a scheduling point.
func (c *Cell) swap(v Version) Version { return Version{atomic.SwapPointer(&c.current.p, v.p)} }

func (c *Cell) swapBack(v, before Version) {
	atomic.CompareAndSwapPointer(&c.current.p, v.p, before.p)
}

// current is Cell.Current for an access, whose path knows whether it is stepped.
func (tx *Tx) current(stepped bool, c *Cell) Version {
	if stepped {
		tx.thread.beforeLoad(&c.current)
	}
	return Version{atomic.LoadPointer(&c.current.p)}
}

// meta loads the Meta pointer for an access, as current loads the version.
func (tx *Tx) meta(stepped bool, c *Cell) unsafe.Pointer {
	if stepped {
		tx.thread.beforeLoad(&c.meta)
	}
	return atomic.LoadPointer(&c.meta)
}

// Meta returns the cell's pointer for the engine's own use. An engine must use
// one type M for all its cells.
func Meta[M any](c *Cell) *Pointer[M] { return (*Pointer[M])(unsafe.Pointer(c)) }

// A Pointer is an atomic *M whose every access is a scheduling point, as with [Word].
type Pointer[M any] struct {
	_ [0]*M // forbids conversion to a Pointer of another type
	// p lies at the offset of a Cell's meta, so that LineOf need not know whether a Pointer is part of
	// a Cell.
	_ [unsafe.Offsetof(Cell{}.meta)]byte
	p unsafe.Pointer
}

// LineOf returns a key for the cache line of an [Observer.Step]'s object. All the fields of a cell
// have the same key, which is the cell's Word. Any other Word or Pointer has a key of its own. Which
// objects share a key never depends on where the allocator put them.
//
// The key must only be compared, and never dereferenced. It is nil if the step names no word.
func LineOf(object any) *Word {
	switch o := object.(type) {
	case *Word:
		return o
	case *Version:
		return (*Word)(unsafe.Add(unsafe.Pointer(o), -int(unsafe.Offsetof(Cell{}.current))))
	case *unsafe.Pointer:
		return (*Word)(unsafe.Add(unsafe.Pointer(o), -int(unsafe.Offsetof(Cell{}.meta))))
	}
	return nil
}

// Load returns the pointer.
func (p *Pointer[M]) Load(t *Thread) *M {
	if points && t.stepped {
		t.beforeLoad(&p.p)
	}
	return (*M)(atomic.LoadPointer(&p.p))
}

// peek and set are Load and Store without a scheduling point.
func (p *Pointer[M]) peek() *M { return (*M)(atomic.LoadPointer(&p.p)) }
func (p *Pointer[M]) set(m *M) { atomic.StorePointer(&p.p, unsafe.Pointer(m)) }

// Store sets the pointer.
func (p *Pointer[M]) Store(t *Thread, m *M) {
	t.beforeStore(&p.p)
	atomic.StorePointer(&p.p, unsafe.Pointer(m))
}

// StoreRelease is a cheaper Store, ordered as [Word.StoreRelease] is.
func (p *Pointer[M]) StoreRelease(t *Thread, m *M) {
	t.beforeRelease(&p.p)
	release.StorePointer(&p.p, unsafe.Pointer(m))
}

// Swap sets the pointer and returns what it was.
func (p *Pointer[M]) Swap(t *Thread, m *M) *M {
	t.beforeStore(&p.p)
	return (*M)(atomic.SwapPointer(&p.p, unsafe.Pointer(m)))
}

// CompareAndSwap sets the pointer to next if it is old, and reports whether it was.
func (p *Pointer[M]) CompareAndSwap(t *Thread, old, next *M) bool {
	t.beforeStore(&p.p)
	return atomic.CompareAndSwapPointer(&p.p, unsafe.Pointer(old), unsafe.Pointer(next))
}
