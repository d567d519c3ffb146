package intruder

import (
	"context"
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A monitor takes packets from the stream, decodes them and looks for attacks.
type monitor struct {
	mem    *stm.Memory
	stream *stamp.Queue[packet]
	decoder
	// logs has what each thread did, once it has ended.
	logs []log
}

type log struct {
	packets  int
	verdicts []verdict
}

// A verdict is what the detector said of a message.
type verdict struct {
	message
	attack bool
}

// completeSlots is the first size of the queue of complete flows, as in the original.
const completeSlots = 1024

func build(ctx context.Context, mem *stm.Memory, p parameters, threads int) (*monitor, error) {
	sent, packets, err := generate(ctx, mem, p)
	if err != nil {
		return nil, err
	}
	m := &monitor{mem: mem, decoder: decoder{traffic: sent}, logs: make([]log, threads)}
	if m.stream, err = stamp.NewQueue(ctx, mem, 0, packets); err != nil {
		return nil, err
	}
	m.complete, err = stamp.NewQueue[message](ctx, mem, completeSlots, nil)
	return m, err
}

// Run handles packets until the stream is empty. A thread that completes a flow then tries to collect a flow, so no
// flow is left at the end.
func (m *monitor) Run(t *workloads.Thread) (err error) {
	defer stamp.RecoverDamage(&err, &m.partial)
	var done log
	var scratch []byte
	for {
		var p packet
		var found bool
		if err := t.Atomically(opCapture, func(tx *stm.Tx) error { p, found = m.stream.Pop(tx); return nil }); err != nil || !found {
			m.logs[t.ID()] = done
			return err
		}
		// An engine that loses every update would never empty the stream.
		if done.packets++; done.packets > m.traffic.packets {
			return fmt.Errorf("%w: a thread captured more than the %d packets that were sent", workloads.ErrInvalid, m.traffic.packets)
		}

		var impossible error
		if err := t.Atomically(opReassemble, func(tx *stm.Tx) error { impossible = m.process(tx, p); return nil }); err != nil {
			return err
		}
		if impossible != nil {
			return fmt.Errorf("%w: %w", workloads.ErrInvalid, impossible)
		}

		var whole message
		if err := t.Atomically(opCollect, func(tx *stm.Tx) error { whole, found = m.complete.Pop(tx); return nil }); err != nil {
			return err
		}
		if found {
			scratch = append(scratch[:0], whole.data...)
			done.verdicts = append(done.verdicts, verdict{whole, isAttack(scratch)})
			t.Work(detectionSteps(len(scratch)))
		}
	}
}
