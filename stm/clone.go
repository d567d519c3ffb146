package stm

import "reflect"

// A Cloner is a value that says how it is copied. Clone must return a value that
// shares nothing mutable with the original.
//
// For a Var[Doc] or a Var[*Doc], the method may be on Doc or *Doc, and may return
// either. A nil pointer or interface is copied with no call.
type Cloner[T any] interface {
	Clone() T
}

// A Recycler is a Cloner that is large and often written. Its copies reuse the buffers of a dead
// version, which no transaction can see any more. The dead version may come from any Var of the same
// type. T must not be a pointer.
//
// In return, no two versions may share a buffer, and nothing obtained from Get or
// View may be used once its transaction has ended.
type Recycler[T any] interface {
	Cloner[T]
	// CloneInto is Clone, but may overwrite and keep whatever spare holds.
	CloneInto(spare T) T
}

// isCloner reports whether detach can have anything to do for a T.
func isCloner[T any]() bool {
	switch any((*T)(nil)).(type) {
	case Cloner[T], Cloner[*T]:
		return true
	}
	t := reflect.TypeFor[T]()
	return t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer && hasClone(t, t)
}

// detach makes *value share nothing mutable with the value it was copied from.
func detach[T any](value *T) {
	switch c := any(value).(type) {
	case Cloner[T]:
		*value = c.Clone()
	case Cloner[*T]:
		*value = *c.Clone()
	default:
		detachReference(reflect.ValueOf(value).Elem())
	}
}

// detachReference is detach for a pointer or an interface, whose methods are not
// among those of a pointer to it.
func detachReference(v reflect.Value) {
	held, ok := clonable(v)
	if !ok {
		return
	}
	clone := held.MethodByName("Clone").Call(nil)[0]
	if held.Kind() == reflect.Pointer && clone.Type() == held.Type().Elem() {
		pointer := reflect.New(clone.Type())
		pointer.Elem().Set(clone)
		clone = pointer
	}
	v.Set(clone)
}

// clonable returns what the pointer or interface v holds, if that has a Clone to call.
func clonable(v reflect.Value) (held reflect.Value, ok bool) {
	switch v.Kind() {
	case reflect.Pointer:
		held = v
	case reflect.Interface:
		held = v.Elem()
	}
	if !held.IsValid() || held.Kind() == reflect.Pointer && held.IsNil() {
		return held, false
	}
	return held, hasClone(held.Type(), v.Type())
}

// hasClone reports whether the type held has a suitable Clone method. The method must return held
// itself, the type that held points to, or the declared type of the Var.
func hasClone(held, declared reflect.Type) bool {
	if held.NumMethod() == 0 {
		return false
	}
	m, ok := held.MethodByName("Clone")
	if !ok || m.Type.NumIn() != 1 || m.Type.NumOut() != 1 {
		return false
	}
	result := m.Type.Out(0)
	return result == held || result == declared || held.Kind() == reflect.Pointer && result == held.Elem()
}
