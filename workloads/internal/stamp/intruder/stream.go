package intruder

import (
	"context"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A packet is one fragment of a flow. Flows count from 1, and fragments from 0.
type packet struct {
	flow, fragment, fragments int32
	offset, length            int32 // of its data in the traffic's payload
}

// traffic is what was sent. It never changes.
type traffic struct {
	// payload has the data of one flow after another. ends has the offset at which each flow stops, and ends[0] is 0.
	payload []byte
	ends    []int32
	// attack says, by flow, whether the data has a signature in it.
	attack  []bool
	packets int
}

func (t *traffic) flows() int                 { return len(t.ends) - 1 }
func (t *traffic) dataOfFlow(flow int) []byte { return t.payload[t.ends[flow-1]:t.ends[flow]] }
func (t *traffic) dataOf(p packet) []byte     { return t.payload[p.offset:][:p.length] }

// generate draws the original's flows, and returns their packets in the original's order of arrival.
func generate(ctx context.Context, mem *stm.Memory, p parameters) (*traffic, []packet, error) {
	t := &traffic{ends: make([]int32, p.flows+1), attack: make([]bool, p.flows+1)}
	r, packets := stamp.NewRandom(uint32(p.seed)), make([]packet, 0, p.meanPackets()+p.meanPackets()/32)
	var scratch []byte
	for flow := 1; flow <= p.flows; flow++ {
		start := len(t.payload)
		if r.Below(100) < p.attackPercent {
			t.payload, t.attack[flow] = append(t.payload, signatures[r.Below(len(signatures))]...), true
		} else {
			for range 1 + r.Below(p.length) {
				t.payload = append(t.payload, byte(' '+r.Below('~'-' '+1)))
			}
			scratch = append(scratch[:0], t.payload[start:]...)
			t.attack[flow] = isAttack(scratch) // by chance
		}
		t.ends[flow] = int32(len(t.payload))
		packets = split(packets, r, flow, start, len(t.payload)-start)
		// The runner treats a build as stuck if it commits nothing for a long time.
		if flow%4096 == 0 {
			if err := mem.ReadOnly(ctx, func(*stm.Tx) error { return nil }); err != nil {
				return nil, nil, err
			}
		}
	}
	stamp.Shuffle(r, packets)
	t.packets = len(packets)
	return t, packets, nil
}

// split appends a flow as a random number of packets. They have equal lengths, except that the last also takes what
// is left over.
func split(packets []packet, r *stamp.Random, flow, offset, length int) []packet {
	fragments := 1 + r.Below(length)
	each := length / fragments
	for i := range fragments {
		packets = append(packets, packet{int32(flow), int32(i), int32(fragments), int32(offset + i*each), int32(each)})
	}
	packets[len(packets)-1].length += int32(length % fragments)
	return packets
}
