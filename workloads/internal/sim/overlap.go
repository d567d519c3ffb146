package sim

import (
	"reflect"
	"unsafe"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A core goes on past a miss for a few dozen steps, and starts any further misses that it meets. That stretch is
// the miss's shadow. A lone miss costs in full, and a miss in a shadow costs only the time by which it outlasts the
// earlier misses.
//
// There are two exceptions. An access cannot start early if its address comes from the value that missed, and
// nothing passes an atomic store. That is why a walk down a list pays for every miss, and the validation of its
// read set does not.
//
// No benchmark has to declare such a dependence. leadsTo finds it in the data, as a pointer from the value that
// missed to the object that holds the next Var.

// A shadow is the stretch after a thread's miss in which further misses can overlap it.
type shadow struct {
	// paid is how long the thread has waited for the misses in the shadow, or 0 if there is no shadow.
	paid picos
	// The shadow ends after the thread's step lastStep, or at the time ends, when the thread has computed for as long as it waited.
	lastStep uint64
	ends     picos
	// chain is the length of the latest miss, plus the lengths of the misses that it depended on.
	chain picos

	// missed says that the thread has had a miss since its last access. saved is the time that overlapping took off those misses.
	missed bool
	saved  picos
	// late is the value that the last access reached, if that access had a miss.
	late reflect.Value
}

func (s *shadow) close() { s.paid, s.chain, s.late = 0, 0, reflect.Value{} }

// miss charges for a miss that, as far as is known yet, depends on no earlier miss.
func (m *Machine) miss(length picos) {
	m.running.shadow.chain = 0
	m.missAgain(length)
}

// missAgain charges for a miss that depends on the previous miss, if both are in the same access.
func (m *Machine) missAgain(length picos) {
	s := &m.running.shadow
	if s.paid == 0 || m.ownSteps() > s.lastStep || m.now > s.ends {
		s.paid, s.chain, s.lastStep, s.ends = 0, 0, m.ownSteps()+m.prices.overlap, m.now
	}
	s.chain += length
	wait := max(s.chain-s.paid, 0)
	m.now += wait
	s.paid, s.ends = s.paid+wait, s.ends+2*wait
	s.missed, s.saved = true, s.saved+length-wait
}

// followDependence ends an access. If the access's address came from the previous access's value, its misses could
// not have overlapped after all, and the time that they saved is charged now.
func (m *Machine) followDependence(a stm.Access) {
	s := &m.running.shadow
	if s.late.IsValid() && (s.saved > 0 || m.now <= s.ends) && leadsTo(s.late, uintptr(unsafe.Pointer(a.Cell))) {
		m.now += s.saved
		s.paid, s.lastStep, s.ends = s.chain, m.ownSteps()+m.prices.overlap, m.now+s.chain
	}
	if s.late = (reflect.Value{}); s.missed {
		s.late = reflect.ValueOf(a.Value()).Elem()
	}
	s.missed, s.saved, s.chain = false, 0, 0
}

// mostSearched bounds the search of a value, whose slices may be huge or may hold themselves.
const mostSearched = 256

// leadsTo reports whether v points to the object that contains the address. The answer depends on the types and the
// links, and never on where the allocator put anything.
func leadsTo(v reflect.Value, address uintptr) bool {
	return (&search{address, mostSearched}).finds(v)
}

type search struct {
	address uintptr
	left    int
}

func (s *search) finds(v reflect.Value) bool {
	if s.left--; s.left < 0 {
		return false
	}
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && s.address-v.Pointer() < v.Type().Elem().Size()
	case reflect.Interface:
		return s.finds(v.Elem())
	case reflect.Map: // which must not be ranged over
		return v.Len() > 0 && !isScalar(v.Type().Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if s.finds(v.Field(i)) {
				return true
			}
		}
	case reflect.Slice, reflect.Array:
		element := v.Type().Elem()
		if v.Kind() == reflect.Slice && s.address-v.Pointer() < uintptr(v.Len())*element.Size() {
			return true
		}
		for i := 0; i < v.Len() && s.left > 0 && !isScalar(element); i++ {
			if s.finds(v.Index(i)) {
				return true
			}
		}
	}
	return false
}

func isScalar(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}
