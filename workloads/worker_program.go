package workloads

import (
	"errors"

	"github.com/stmbench7-go/stmbench7/stm"
)

// A programWorker drives a program's thread. It counts, times and logs each transaction as [worker.run] does. That
// loop has its own copy of these steps, because calls would slow the smallest transactions.
type programWorker struct {
	_ cacheLinePad
	*worker
	iv    *interval
	lease *stm.Lease
	timed bool // whether the transaction in flight is timed
	place programPlace
	_     cacheLinePad
}

// runProgram takes the place of run's loop, for a worker that has a program's thread.
func (w *worker) runProgram(lease *stm.Lease, iv *interval) *fault {
	w.now = w.started
	err := w.thread.run(lease, iv.program, &programWorker{worker: w, iv: iv, lease: lease})
	if err == nil {
		iv.completed.Inc()
		return nil
	}
	return faultOfOperation(lease, err)
}

func (p *programWorker) begin(op int) error {
	p.timed = p.kinds[op].skip == 0 || p.iv.late.Load()
	p.lease.SetBrief(!p.timed)
	p.running.Store(uint64(op + 1))
	if p.timed || p.iv.labels != nil {
		p.justEnded = false // private work may have come between
		p.starting(p.iv, op, p.timed)
	}
	return nil
}

func (p *programWorker) end(op int, err error) error {
	if err != nil {
		if p.lease.Err() != nil && errors.Is(err, p.lease.Err()) {
			p.cancelled(op, p.iv.now())
		}
		return err
	}
	k := &p.kinds[op]
	k.succeeded.Inc()
	if p.log != nil {
		p.place++
		p.log.add(newCard(op, int64(p.thread.id)), Result{Value: int64(p.place)}, p.report.Order)
	}
	if !p.timed {
		k.skip, p.untimed = k.skip-1, true
	}
	if (p.timed || p.report.Aborts > 0) && p.finished(p.iv, op, p.timed) {
		p.iv.timeUp() // the timer may be late when every processor is busy
	}
	p.running.Store(0)
	return nil
}

func (p *programWorker) barrier() error {
	p.setClock(p.iv.now())
	came := p.now
	err := p.iv.barrier.await(p.lease)
	p.setClock(p.iv.now())
	p.place += nextPhase

	p.mu.Lock()
	defer p.mu.Unlock()
	p.atBarriers += p.now - came
	return err
}
