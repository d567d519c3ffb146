//go:build !stmbench7_nopoints

package stm

// points is true unless the build tag stmbench7_nopoints removes the scheduling
// points, which serves only to measure what they cost.
const points = true
