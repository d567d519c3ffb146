package stm

import (
	"reflect"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// A rival has committed to a cell that the victim read. A third thread's doomed commits then come and go on top of it.
func TestADoomedCommitNeverHidesTheCellThatWasReplaced(t *testing.T) {
	newThread := func() *Thread {
		return &Thread{provenance: &provenance{firsts: map[reflect.Type]*origin{}}}
	}
	var (
		cell                  Cell
		victim, rival, doomed = newThread(), newThread(), newThread()
	)
	announceBy := func(thread *Thread) *accessLog {
		tr := &accessLog{writes: []pendingWrite{{cell: &cell, own: versionOf(allocateWithHeader[int](thread, true))}}}
		tr.announce()
		return tr
	}
	read := accessLog{reads: []ReadEntry{{&cell, versionOf(allocateWithHeader[int](victim, false))}}}
	announceBy(rival)
	rival.provenance.close(1)

	var (
		churn sync.WaitGroup
		done  = make(chan struct{})
	)
	churn.Go(func() {
		defer close(done)
		for range 200_000 {
			announceBy(doomed).withdraw()
			doomed.provenance.close(discarded)
		}
	})
	defer churn.Wait()
	for asking := true; asking; {
		select {
		case <-done:
			asking = false
		default:
		}
		found, _ := read.replacedRead(victim)
		require.True(t, found == &cell, "the cell was not found")
	}
}
