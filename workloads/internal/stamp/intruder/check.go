package intruder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// Check requires that each packet was captured once, that each flow was detected once and as it was sent, and that nothing is left over.
// A lost capture or collection repeats a packet or a flow, and a lost reassembly leaves a flow incomplete.
func (m *monitor) Check(ctx context.Context) (workloads.Outcome, error) {
	sent := m.traffic
	packets, attacks, seen := 0, 0, make([]bool, sent.flows()+1)
	for _, l := range m.logs {
		packets += l.packets
		for _, v := range l.verdicts {
			switch {
			case v.flow == 0:
				return nil, errors.New("an empty slot of the queue was collected as a flow")
			case seen[v.flow]:
				return nil, fmt.Errorf("flow %d was collected twice", v.flow)
			case !bytes.Equal(v.data, sent.dataOfFlow(v.flow)):
				return nil, fmt.Errorf("flow %d was sent as %.40q, but decoded as %.40q", v.flow, sent.dataOfFlow(v.flow), v.data)
			case v.attack != sent.attack[v.flow]:
				return nil, fmt.Errorf("the detector misjudged flow %d", v.flow)
			case v.attack:
				attacks++
			}
			seen[v.flow] = true
		}
	}
	if packets != sent.packets {
		return nil, fmt.Errorf("%d packets were captured, but %d were sent", packets, sent.packets)
	}
	if missing := slices.Index(seen[1:], false); missing >= 0 {
		return nil, fmt.Errorf("flow %d never reached the detector", missing+1)
	}
	switch left, err := m.countLeftovers(ctx); {
	case err != nil:
		return nil, err
	case left != leftovers{}:
		return nil, fmt.Errorf("every flow is done, but %d packets, %d partial flows and %d complete flows are left", left.packets, left.partial, left.complete)
	}
	return workloads.Outcome{"packets": workloads.Number(packets), "attacks": workloads.Number(attacks)}, nil
}

// leftovers are the sizes of the stream, and of the decoder's tree and queue.
type leftovers struct{ packets, partial, complete int }

func (m *monitor) countLeftovers(ctx context.Context) (left leftovers, err error) {
	flows, err := m.partial.Check(ctx, m.mem)
	if err != nil {
		return left, fmt.Errorf("among the partial flows: %w", err)
	}
	err = m.mem.ReadOnly(ctx, func(tx *stm.Tx) error {
		left = leftovers{m.stream.Len(tx), len(flows), m.complete.Len(tx)}
		return nil
	})
	return left, err
}

// State includes which thread collected which flow, since every sound run leaves the shared data empty.
func (m *monitor) State(ctx context.Context) (string, error) {
	digest := crc32.NewIEEE()
	for _, l := range m.logs {
		fmt.Fprintln(digest, l.packets)
		for _, v := range l.verdicts {
			fmt.Fprint(digest, v.flow, " ")
		}
	}
	left, err := m.countLeftovers(ctx)
	return fmt.Sprintf("packets=%d partial=%d complete=%d collected=%08x", left.packets, left.partial, left.complete, digest.Sum32()), err
}
