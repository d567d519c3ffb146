package explore

import (
	"context"
	"sync"
	"time"

	"github.com/stmbench7-go/stmbench7/stmtest/internal/owntime"
)

// A goroutine that blocks on a real mutex or channel stops the whole machine, since whoever could release it
// is suspended. The watchdog gives up after ticksToGiveUp ticks with no heartbeat. It counts the process's own
// time, so a goroutine that only waits for a processor is not taken to be blocked.
const (
	tick          = 50 * time.Millisecond
	ticksToGiveUp = 40
)

// guard calls work on another goroutine, and then closes the machine. If guard returns a problem, work may
// still be running, so the caller must not touch anything that work writes.
func (m *machine) guard(ctx context.Context, work func()) problem {
	returned := make(chan bool, 1)
	go func() {
		ok := false
		defer func() {
			m.close(false)
			returned <- ok
		}()
		work()
		ok = true
	}()
	ticker, clock := time.NewTicker(tick), owntime.Start(tick)
	defer ticker.Stop()
	for last, quiet := int64(0), 0; quiet < ticksToGiveUp && (quiet == 0 || ctx.Err() == nil); {
		select {
		case ok := <-returned:
			if !ok {
				return problem{abandoned, "", "the program's setup or check called runtime.Goexit"}
			}
			return problem{}
		case <-ticker.C:
		}
		if beat := m.heartbeat.Load(); beat != last {
			last, quiet = beat, 0
		} else if clock.Tick() > 0 {
			quiet++
		}
	}
	// Letting the others go usually frees the blocked one, and its mutex.
	go m.close(true)
	if ctx.Err() != nil {
		return problem{abandoned, "", "interrupted"}
	}
	select {
	case <-returned:
	case <-time.After(10 * tick):
	}
	return problem{blocked, "", "a goroutine blocks outside any scheduling point, on a mutex or a channel for instance, so its schedules cannot be controlled"}
}

// close ends the context and lets every suspended goroutine run to its end.
func (m *machine) close(together bool) {
	m.closed.Store(true)
	m.cancel()
	var ending sync.WaitGroup
	for id := range m.goroutines {
		if g := &m.goroutines[id]; g.claim.CompareAndSwap(false, true) && g.stop != nil {
			ending.Go(g.stop) // which passes on a Goexit, so it needs a goroutine to itself
		}
		if !together {
			ending.Wait()
		}
	}
}
