package intruder

import (
	"fmt"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads/internal/intset"
	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A decoder puts flows together again.
type decoder struct {
	traffic *traffic
	// partial has, for each incomplete flow, the packets that have arrived.
	partial  intset.Map[*stamp.List[packet]]
	complete *stamp.Queue[message]
}

// A message is a whole flow. Its data is read-only, since a faulty engine can hand it to two threads.
type message struct {
	flow int
	data []byte
}

func byFragment(a, b packet) int { return int(a.fragment) - int(b.fragment) }

// process files a packet, and queues its flow if that is then complete. No serial run gives an error.
func (d *decoder) process(tx *stm.Tx, p packet) error {
	flow := int(p.flow)
	if p.fragments == 1 {
		d.complete.Push(tx, message{flow, append([]byte(nil), d.traffic.dataOf(p)...)})
		return nil
	}
	arrived, found := d.partial.Get(tx, flow)
	if !found {
		arrived = new(stamp.List[packet])
		arrived.Init(tx)
		arrived.Insert(tx, p, byFragment)
		d.partial.Add(tx, flow, arrived)
		return nil
	}
	// The original reads the size after the insertion. Reading it first lets its cache miss overlap the miss on the first link.
	before := arrived.Len(tx)
	if first, _ := arrived.First(tx); first.fragments != p.fragments {
		return fmt.Errorf("flow %d has %d packets, but its list says %d", flow, p.fragments, first.fragments)
	}
	if arrived.Insert(tx, p, byFragment); before+1 != int(p.fragments) {
		return nil
	}
	data, err := d.join(tx, arrived)
	if err != nil {
		return fmt.Errorf("flow %d seems complete, but %w", flow, err)
	}
	d.complete.Push(tx, message{flow, data})
	// The original reads the list once more, to free it.
	for range arrived.All(tx) {
	}
	d.partial.Remove(tx, flow)
	return nil
}

// join returns the data of a flow's packets.
func (d *decoder) join(tx *stm.Tx, packets *stamp.List[packet]) ([]byte, error) {
	next, length := int32(0), 0
	for p := range packets.All(tx) {
		if p.fragment != next {
			return nil, fmt.Errorf("it has packet %d in place of packet %d", p.fragment, next)
		}
		next, length = next+1, length+int(p.length)
	}
	data := make([]byte, 0, length)
	for p := range packets.All(tx) {
		data = append(data, d.traffic.dataOf(p)...)
	}
	return data, nil
}
