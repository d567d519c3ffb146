// Package mystm stands for an STM library of your own.
package mystm

import "sync"

type Var struct{ Value any }

// A Tx has the values that it has written.
type Tx map[*Var]any

var mu sync.Mutex

func Atomically(body func(Tx) error) error {
	mu.Lock()
	defer mu.Unlock()
	tx := Tx{}
	err := body(tx)
	for v, value := range tx {
		if err == nil {
			v.Value = value
		}
	}
	return err
}
