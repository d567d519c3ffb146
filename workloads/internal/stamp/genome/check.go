package genome

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// Check does not require the sequence to be the gene. Short segments can overlap by chance and spell another
// sequence, in STAMP too.
func (s *sequencer) Check(ctx context.Context) (workloads.Outcome, error) {
	entries := s.entries[:s.inUse()]
	snapshots, err := s.snapshots(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkSegments(ctx, entries, snapshots); err != nil {
		return nil, err
	}
	for i, table := range s.prefixes {
		filed, err := table.items(ctx, s.mem)
		if err != nil {
			return nil, err
		}
		if len(filed) != len(entries) {
			return nil, fmt.Errorf("the table of %d-letter prefixes has %d entries, not %d", i+1, len(filed), len(entries))
		}
	}
	chains, err := s.checkChains(entries, snapshots)
	if err != nil {
		return nil, err
	}
	var isGene int
	if s.sequence == s.gene {
		isGene = 1
	}
	return workloads.Outcome{
		"segments": workloads.Number(len(s.segments)), "unique": workloads.Number(len(entries)),
		"chains": workloads.Number(chains), "length": workloads.Number(len(s.sequence)), "is_gene": workloads.Number(isGene),
	}, nil
}

func (s *sequencer) snapshots(ctx context.Context) ([]snapshot, error) {
	return snapshotsOf(s.entries[:s.inUse()], func(body func(*stm.Tx) error) error { return s.mem.ReadOnly(ctx, body) })
}

// checkSegments tests that each distinct segment is in the set once, and has claimed one entry.
func (s *sequencer) checkSegments(ctx context.Context, entries []entry, snapshots []snapshot) error {
	inSet, err := s.unique.items(ctx, s.mem)
	if err != nil {
		return err
	}
	unclaimed := s.distinct()
	if len(inSet) != len(unclaimed) || len(entries) != len(unclaimed) {
		return fmt.Errorf("the set has %d segments after %d were added, and %d are distinct", len(inSet), len(entries), len(unclaimed))
	}
	for i := range entries {
		text := s.text(entries[i].segment)
		if snapshots[i].claim != (claim{entries[i].segment, true}) || !unclaimed[text] {
			return fmt.Errorf("entry %d does not hold a segment of its own", i)
		}
		delete(unclaimed, text)
	}
	return nil
}

// checkChains tests that the chains hold every entry and every write, and counts the chains. spell has already
// checked that no entry is in them twice.
func (s *sequencer) checkChains(entries []entry, snapshots []snapshot) (chains int, err error) {
	var joins, writes int
	for i := range entries {
		if writes += snapshots[i].writes; !snapshots[i].isFirst {
			continue
		}
		first, last, length := &entries[i], &entries[i], s.segmentLength
		for ; last.next != nil; last = last.next {
			overlap := snapshots[last.number].overlap
			if overlap == 0 || !strings.HasSuffix(s.text(last.segment), s.text(last.next.segment)[:overlap]) {
				return 0, fmt.Errorf("entry %d does not overlap the next by %d letters", last.number, overlap)
			}
			joins, length = joins+1, length+s.segmentLength-overlap
		}
		if chains++; snapshots[i].last != last || snapshots[last.number].first != first || snapshots[i].length != length {
			return 0, fmt.Errorf("the chain from entry %d to %d is %d letters long, but its ends say otherwise", i, last.number, length)
		}
	}
	if chains+joins != len(entries) || writes != writesPerJoin*joins {
		return 0, fmt.Errorf("%d entries are in %d chains, with %d writes after %d joins", len(entries), chains, writes, joins)
	}
	return chains, nil
}

func (s *sequencer) State(ctx context.Context) (string, error) {
	snapshots, err := s.snapshots(ctx)
	entries := crc32.NewIEEE()
	for _, e := range snapshots {
		fmt.Fprintln(entries, e.claim, e.isFirst, e.first.number, e.last.number, e.length, e.overlap, e.writes)
	}
	return fmt.Sprintf("entries=%08x sequence=%08x", entries.Sum32(), crc32.ChecksumIEEE([]byte(s.sequence))), err
}
