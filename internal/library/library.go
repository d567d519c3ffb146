// Package library lets the test kit drive an adapted STM itself, with no bridge between.
// It stands apart so that package stm need not export that.
package library

// Tx and Var are the STM's own transaction handle and variable.
type (
	Tx  any
	Var any
)

// A Library is an stm.Adapter without its type parameters, and with numbers for its
// versions. Equal numbers from 0 to 9 are the very same version, so that the STM
// can tell when a value is written again.
type Library struct {
	NewVar func(first int64) Var
	Load   func(Tx, Var) (int64, error)
	Store  func(Tx, Var, int64) error
	Run    func(readOnly bool, attempt func(Tx) error) error

	// These are nil if the adapter lacks them.
	Retry        func(Tx) error
	Select       func(tx Tx, branches ...func(Tx) error) error
	LoadOutside  func(Var) int64
	StoreOutside func(Var, int64)
}
