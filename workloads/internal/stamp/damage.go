package stamp

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/workloads"
)

// RecoverDamage is for a program's Run to defer. A tree panics when it meets damage that a faulty engine has done.
// A job that stops early gets no final check, so RecoverDamage turns the panic into an error that makes the run
// invalid. If no tree has met damage, it leaves a panic alone.
func RecoverDamage(err *error, trees ...interface{ Damage() string }) {
	for _, tree := range trees {
		if tree.Damage() == "" {
			continue
		}
		if value := recover(); value != nil {
			*err = fmt.Errorf("%w: %v", workloads.ErrInvalid, value)
		}
		return
	}
}
