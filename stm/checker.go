package stm

import (
	"fmt"
	"hash/maphash"
	"reflect"
)

// A checker is the checking mode of one thread. It fingerprints each shared
// version when the attempt first sees it, and again when the body has ended.
type checker struct {
	inPlace bool
	shared  map[Version]sighting
	private map[Version]bool
}

type sighting struct {
	value       reflect.Value
	fingerprint uint64
}

func (k *checker) read(v Version, draft Draft) {
	if _, seen := k.shared[v]; seen || k.private[v] {
		return
	}
	if k.shared == nil {
		k.shared = map[Version]sighting{}
	}
	value := reflect.ValueOf(draft.Value(v)).Elem()
	k.shared[v] = sighting{value, fingerprint(value)}
}

func (k *checker) write(engine Transaction, c *Cell, draft Draft) Version {
	own := engine.Write(c, watchedDraft{draft, k})
	if s, viewed := k.shared[own]; viewed && k.inPlace {
		s.verify() // from here on the body may change it
		delete(k.shared, own)
	}
	if k.private == nil {
		k.private = map[Version]bool{}
	}
	k.private[own] = true
	return own
}

// watchedDraft shows the checker the version that a private one is copied from.
type watchedDraft struct {
	Draft
	checker *checker
}

func (d watchedDraft) From(current Version) Version {
	d.checker.read(current, d.Draft)
	return d.Draft.From(current)
}

func (k *checker) verify() {
	for _, s := range k.shared {
		s.verify()
	}
}

func (k *checker) reset() { k.shared, k.private = nil, nil }

func (s sighting) verify() {
	if fingerprint(s.value) != s.fingerprint {
		panic(fmt.Sprintf("stm: a shared version of a Var[%s] was changed: "+
			"by a write through View or Get, or because Clone is missing or leaves a slice or map shared", s.value.Type()))
	}
}

var (
	fingerprintSeed = maphash.MakeSeed()
	cellType        = reflect.TypeFor[Cell]()
)

func fingerprint(v reflect.Value) uint64 {
	const maxDepth = 32 // a slice or map can contain itself
	return digest(v, maxDepth)
}

// digest hashes what v holds by value, through slices and maps.
func digest(v reflect.Value, depth int) (sum uint64) {
	add := func(x uint64) { sum = maphash.Comparable(fingerprintSeed, [2]uint64{sum, x}) }
	switch kind := v.Kind(); {
	case depth == 0 || kind == reflect.Invalid:
	case v.CanInt():
		add(uint64(v.Int()))
	case v.CanUint():
		add(v.Uint())
	case kind == reflect.String:
		add(maphash.String(fingerprintSeed, v.String()))
	case kind == reflect.Bool || v.CanFloat() || v.CanComplex():
		add(maphash.String(fingerprintSeed, fmt.Sprint(v)))
	case kind == reflect.Interface:
		add(digest(v.Elem(), depth-1))
	case kind == reflect.Struct:
		if v.Type() != cellType { // a nested Var changes by its own rules
			for i := range v.NumField() {
				add(digest(v.Field(i), depth))
			}
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		add(uint64(v.Len()))
		add(maphash.Bytes(fingerprintSeed, v.Bytes()[:v.Cap()]))
	case kind == reflect.Slice || kind == reflect.Array:
		add(uint64(v.Len()))
		if kind == reflect.Slice {
			v = v.Slice(0, v.Cap()) // an append into shared spare capacity is a write too
		}
		for i := range v.Len() {
			add(digest(v.Index(i), depth-1))
		}
	case kind == reflect.Map:
		for entry := v.MapRange(); entry.Next(); { // in any order
			sum += maphash.Comparable(fingerprintSeed, [2]uint64{digest(entry.Key(), depth-1), digest(entry.Value(), depth-1)})
		}
	default:
		add(uint64(v.Pointer()))
	}
	return sum
}
