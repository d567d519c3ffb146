package probe

import (
	"math/rand/v2"
	"runtime"
	"time"

	"go.uber.org/atomic"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
)

// A Yielder gives up the processor inside transactions. If a rival spins on a lock that the caller holds, each
// yield costs a whole time slice. So a Yielder stops yielding once slow yields have used up a budget. A busy
// machine also makes a yield slow, so only the time in which the process computed counts.
type Yielder struct{ lost atomic.Duration }

const slowYield, yieldBudget = 5 * time.Millisecond, 4 * time.Second

func (y *Yielder) spent() bool { return y.lost.Load() > yieldBudget }

// Yield yields so many times.
func (y *Yielder) Yield(times int) {
	if y.spent() {
		return
	}
	began, cpu := time.Now(), owntime.CPU()
	for range times {
		runtime.Gosched()
	}
	if time.Since(began) > slowYield {
		if took := min(time.Since(began), owntime.CPU()-cpu); took > slowYield {
			y.lost.Add(took)
		}
	}
}

// Sometimes yields one time in so many.
func (y *Yielder) Sometimes(oneIn int) {
	if rand.IntN(oneIn) == 0 {
		y.Yield(1)
	}
}

// Remark is for the end of a pass's detail.
func (y *Yielder) Remark() string {
	if y.spent() {
		return "; the later ones did not yield, since rivals spun through the yields"
	}
	return ""
}
