//go:build stmbench7_nopoints

package stm

const points = false
