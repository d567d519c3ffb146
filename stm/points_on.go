//go:build !stmbench7_nopoints

package stm

// points is true unless the build tag stmbench7_nopoints removes the scheduling points. The tag serves
// only to measure what the points cost.
const points = true
