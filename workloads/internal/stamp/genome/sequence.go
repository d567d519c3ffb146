package genome

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// snapshotsOf reads the entries a few at a time, in transactions that readOnly runs.
func snapshotsOf(entries []entry, readOnly func(body func(*stm.Tx) error) error) ([]snapshot, error) {
	snapshots := make([]snapshot, len(entries))
	for some := range slices.Chunk(entries, perTx) {
		if err := readOnly(func(tx *stm.Tx) error {
			for i := range some {
				snapshots[some[i].number] = some[i].snapshot(tx)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return snapshots, nil
}

// spell is the last phase. If there are several chains, the sequence has them in the order of their first entries.
func (s *sequencer) spell(t *workloads.Thread, entries []entry) error {
	snapshots, err := snapshotsOf(entries, func(body func(*stm.Tx) error) error { return t.ReadOnly(opRead, body, reading) })
	if err != nil {
		return err
	}
	var sequence strings.Builder
	spelt := make([]bool, len(entries))
	for i := range entries {
		for e := &entries[i]; snapshots[i].isFirst && e != nil; e = e.next {
			if spelt[e.number] {
				return fmt.Errorf("%w: entry %d is in the chains twice", workloads.ErrInvalid, e.number)
			}
			spelt[e.number] = true
			sequence.WriteString(s.text(e.segment)[:s.segmentLength-snapshots[e.number].overlap])
		}
	}
	t.Work(stepsPerLetter * len(entries))
	s.sequence = sequence.String()
	return nil
}
