// Package library lets the test kit drive an adapted STM itself, with no bridge between.
// It stands apart so that package stm need not export that.
package library

import (
	"context"
	"time"
)

// Tx and Var are the STM's own transaction handle and variable.
type (
	Tx  any
	Var any
)

// A Library is an stm.Adapter without its type parameters, and with pointers to numbers for its versions.
type Library struct {
	NewVar func(first *int64) Var
	Load   func(Tx, Var) (*int64, error)
	Store  func(Tx, Var, *int64) error
	Run    func(readOnly bool, attempt func(Tx) error) error

	// These are nil if the adapter lacks them.
	RunContext                 func(ctx context.Context, readOnly bool, attempt func(Tx) error) error
	Retry                      func(Tx) error
	RetryFor                   func(Tx, time.Duration) error
	Select                     func(tx Tx, branches ...func(Tx) error) error
	OnCommit, OnAbort          func(Tx, func())
	LoadOutside, LoadPrivate   func(Var) *int64
	StoreOutside, StorePrivate func(Var, *int64)
}

var digits = [...]int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}

// Version returns a version that holds n. Equal numbers from 0 to 9 are the very same
// version, so that the STM can tell when a value is written again.
func Version(n int64) *int64 {
	if n >= 0 && n < int64(len(digits)) {
		return &digits[n]
	}
	return new(n)
}
