//go:build !race

package stm

var recycling = true
