package sim

import (
	"slices"
	"unsafe"

	"github.com/stmbench7-go/stmbench7/stm"
)

const wordsPerLine = cacheLine / unsafe.Sizeof(stm.Word{})

// arrays are the arrays of words that the engine has declared, such as a table of locks. Eight neighbouring words
// share a cache line. Each array is taken to begin at the start of a line, wherever the allocator put it.
type arrays [][]stm.Word

// add is stm.Observer.Array. Every thread declares the same arrays, so add ignores repeats.
func (as *arrays) add(words []stm.Word) {
	if len(words) > 0 && !slices.ContainsFunc(*as, func(known []stm.Word) bool { return &known[0] == &words[0] }) {
		*as = append(*as, words)
	}
}

// lineOf returns the first word on word's cache line. That is word itself, unless it is in an array.
func (as arrays) lineOf(word *stm.Word) *stm.Word {
	for _, words := range as {
		offset := uintptr(unsafe.Pointer(word)) - uintptr(unsafe.Pointer(&words[0]))
		if i := offset / unsafe.Sizeof(*word); i < uintptr(len(words)) {
			return &words[i-i%wordsPerLine]
		}
	}
	return word
}
