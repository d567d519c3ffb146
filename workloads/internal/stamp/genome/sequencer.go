package genome

import (
	"context"
	"fmt"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// A sequencer works in these phases, with a barrier after each:
//
//  1. The threads put the segments in a set, which removes the duplicates.
//  2. They give each unique segment an entry, and file the entry under each of the segment's prefixes.
//  3. For each overlap, from the longest down to one letter, they look up the suffix of each chain's
//     last entry among the prefixes, and join the chain to the first that fits. One thread then hashes the shorter suffixes.
//  4. One thread spells out the chains.
//
// STAMP reads a table with no transaction once its phase is over. A Var has no such access, so opRead stands in for it.
type sequencer struct {
	*sample
	mem    *stm.Memory
	unique table[segment]
	// prefixes has a table for each length, from 1 up to a whole segment's. STAMP fills the last one too, and never reads it.
	prefixes []table[*entry]
	// entries has room for a segment at every offset. A run uses the first inUse of them.
	entries []entry
	// added counts, by thread, the segments that it added to the set.
	added    []int
	sequence string
}

const (
	segmentsPerTx = 12
	// stepsPerLetter is what hashing a letter costs, for [workloads.Thread.Work].
	stepsPerLetter = 4
)

var reading, writing = stm.Locks(stm.LockStructure, 0), stm.Locks(0, stm.LockStructure)

func build(ctx context.Context, mem *stm.Memory, from *sample, threads int) (_ *sequencer, err error) {
	s := &sequencer{sample: from, mem: mem, prefixes: make([]table[*entry], from.segmentLength), entries: make([]entry, len(from.cut)), added: make([]int, threads)}
	if s.unique, err = newTable[segment](ctx, mem, len(s.gene)); err != nil {
		return nil, err
	}
	for i := range s.prefixes {
		if s.prefixes[i], err = newTable[*entry](ctx, mem, len(s.gene)); err != nil {
			return nil, err
		}
	}
	for i := range s.entries {
		s.entries[i].number, s.entries[i].skip = i, 1
	}
	for entries := range slices.Chunk(s.entries, perTx) {
		if err := mem.Atomically(ctx, func(tx *stm.Tx) error {
			for i := range entries {
				entries[i].prepare(tx, s.segmentLength)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// inUse is how many unique segments the first phase found.
func (s *sequencer) inUse() (n int) {
	for _, added := range s.added {
		n += added
	}
	return n
}

// share returns a thread's part of n items. The last thread takes whatever rounding leaves over.
func share(t *workloads.Thread, n int) (from, to int) {
	size := (n + t.Threads()/2) / t.Threads()
	if from = min(t.ID()*size, n); t.ID() == t.Threads()-1 {
		return from, n
	}
	return from, min(from+size, n)
}

func (s *sequencer) Run(t *workloads.Thread) error {
	if err := s.deduplicate(t); err != nil {
		return err
	}
	n := s.inUse()
	if n == 0 || n > len(s.entries) {
		return fmt.Errorf("%w: %d segments were new to the set, and the gene has room for %d", workloads.ErrInvalid, n, len(s.entries))
	}
	entries := s.entries[:n]
	if err := s.index(t, entries); err != nil {
		return err
	}
	for overlap := s.segmentLength - 1; overlap > 0; overlap-- {
		if err := s.match(t, entries, overlap); err != nil {
			return err
		}
		if err := t.Sequential(func() error { s.rehash(t, entries, overlap-1); return nil }); err != nil {
			return err
		}
	}
	if t.ID() != 0 {
		return nil
	}
	return s.spell(t, entries)
}

func (s *sequencer) deduplicate(t *workloads.Thread) error {
	var total int
	from, to := share(t, len(s.segments))
	for segments := range slices.Chunk(s.segments[from:to], segmentsPerTx) {
		var added int
		if err := t.Atomically(opDeduplicate, func(tx *stm.Tx) error {
			added = 0
			for _, segment := range segments {
				bucket := s.unique.bucket(hashOf(s.text(segment)))
				// STAMP searches before it inserts, so a new segment reads its list twice.
				if _, known := bucket.Find(tx, segment, s.compare); !known && bucket.InsertUnique(tx, segment, s.compare) {
					added++
				}
			}
			return nil
		}, writing); err != nil {
			return err
		}
		total += added
	}
	s.added[t.ID()] = total
	return t.Barrier()
}

// index gives an entry to each segment in the thread's share of the set.
func (s *sequencer) index(t *workloads.Thread, entries []entry) error {
	var segments []segment
	free, _ := share(t, len(entries))
	from, to := share(t, len(s.unique))
	for bucket := from; bucket < to; bucket++ {
		if err := t.ReadOnly(opRead, func(tx *stm.Tx) error {
			segments = slices.AppendSeq(segments[:0], s.unique[bucket].All(tx))
			return nil
		}, reading); err != nil {
			return err
		}
		for _, segment := range segments {
			e, err := claimEntry(t, entries, free, segment)
			if err != nil {
				return err
			}
			if err := s.file(t, e, segment); err != nil {
				return err
			}
			free = e.number + 1
		}
	}
	return t.Barrier()
}

// claimEntry takes the first free entry at or after the index from, and wraps round at the end.
func claimEntry(t *workloads.Thread, entries []entry, from int, segment segment) (e *entry, err error) {
	err = t.Atomically(opClaim, func(tx *stm.Tx) error {
		for i := range entries {
			if e = &entries[(from+i)%len(entries)]; !e.claim.Get(tx).taken {
				e.claim.Set(tx, claim{segment, true})
				return nil
			}
		}
		return fmt.Errorf("%w: the set holds more than the %d segments that were added to it", workloads.ErrInvalid, len(entries))
	}, writing)
	return e, err
}

// file puts a newly claimed entry in the table of each prefix, with a transaction for each.
func (s *sequencer) file(t *workloads.Thread, e *entry, segment segment) error {
	text, prefix := s.text(segment), hash(0)
	e.segment, e.suffixHash = segment, hashOf(text[1:])
	t.Work(stepsPerLetter * len(text))
	for i, table := range s.prefixes {
		prefix = prefix.extended(text[i])
		if err := t.Atomically(opIndex, func(tx *stm.Tx) error {
			if !table.bucket(prefix).InsertUnique(tx, e, compareEntries) {
				return fmt.Errorf("%w: entry %d was claimed twice", workloads.ErrInvalid, e.number)
			}
			return nil
		}, writing); err != nil {
			return err
		}
	}
	return nil
}

// match tries to extend each chain whose last entry is in the thread's share.
func (s *sequencer) match(t *workloads.Thread, entries []entry, overlap int) error {
	var candidates []*entry
	for i, to := share(t, len(entries)); i < to; i += entries[i].skip {
		e := &entries[i]
		if e.next != nil {
			continue
		}
		if err := t.ReadOnly(opRead, func(tx *stm.Tx) error {
			candidates = slices.AppendSeq(candidates[:0], s.prefixes[overlap-1].bucket(e.suffixHash).All(tx))
			return nil
		}, reading); err != nil {
			return err
		}
		suffix := s.text(e.segment)[s.segmentLength-overlap:]
		for _, next := range candidates {
			var fits bool
			if err := t.Atomically(opMatch, func(tx *stm.Tx) error {
				// A chain must not be joined to its own beginning.
				if fits = next.isFirst.Get(tx).value && e.first.Get(tx).value != next && s.text(next.segment)[:overlap] == suffix; fits {
					e.join(tx, next, int32(overlap))
				}
				return nil
			}, writing); err != nil {
				return err
			}
			if fits {
				e.next = next
				break
			}
		}
	}
	return nil
}

// rehash prepares the last entry of each chain for the given overlap, and lets the round skip the other entries.
func (s *sequencer) rehash(t *workloads.Thread, entries []entry, overlap int) {
	previous := 0
	for i := 0; i < len(entries); i += entries[i].skip {
		e := &entries[i]
		if t.Work(stepsPerLetter); e.next != nil {
			continue
		}
		e.suffixHash = hashOf(s.text(e.segment)[s.segmentLength-overlap:])
		t.Work(stepsPerLetter * overlap)
		if i > 0 {
			entries[previous].skip, previous = i-previous, i
		}
	}
	entries[previous].skip = len(entries) - previous
}
