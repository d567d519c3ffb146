package sim

import (
	"reflect"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A sizer says how many bytes a copy of a value takes. It remembers which types have a Clone.
type sizer map[reflect.Type]bool

// of returns the size of the accessed value. A buffer's capacity depends on its earlier uses, so only lengths count.
func (s sizer) of(a stm.Access) int {
	pointer := reflect.ValueOf(a.Value())
	value := pointer.Elem()
	size := max(int(value.Type().Size()), 1)
	if value.Kind() == reflect.Interface && !value.IsNil() {
		pointer = value.Elem()
	} else if value.Kind() == reflect.Pointer {
		pointer = value
	}
	if !s.clones(pointer.Type()) {
		return size
	}
	if pointer.Kind() == reflect.Pointer && value.Kind() != reflect.Struct && !pointer.IsNil() {
		size += int(pointer.Type().Elem().Size())
	}
	return size + owned(reflect.Indirect(pointer))
}

func (s sizer) clones(t reflect.Type) bool {
	has, known := s[t]
	if !known {
		_, has = t.MethodByName("Clone")
		s[t] = has
	}
	return has
}

// owned is what a Clone is taken to copy beyond v itself: its slices and maps, one level deep.
func owned(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.Slice:
		return v.Len() * int(v.Type().Elem().Size())
	case reflect.Map:
		return v.Len() * int(v.Type().Key().Size()+v.Type().Elem().Size())
	case reflect.Struct:
		for i := range v.NumField() {
			bytes += owned(v.Field(i))
		}
	}
	return bytes
}
