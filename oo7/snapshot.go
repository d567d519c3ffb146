package oo7

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/stmbench7-go/stmbench7/stm"
)

// reader runs a series of small read-only transactions, and stops at the first error. They are
// small so that an engine which cannot manage large ones still gets a verdict.
type reader struct {
	ctx context.Context
	mem *stm.Memory
	err error
}

// read returns what body returned in the attempt that committed, or nothing once r has failed.
func read[T any](r *reader, body func(*stm.Tx) T) T {
	var result, none T
	if r.err == nil {
		r.err = r.mem.ReadOnly(r.ctx, func(tx *stm.Tx) error {
			result = body(tx)
			return nil
		})
	}
	if r.err != nil {
		return none
	}
	return result
}

// finish runs a series of reads. A broken engine can leave any state behind, so a panic on the
// way is one more way for the structure to be damaged.
func finish[T any](r *reader, series func() T) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damage("reading it panicked: %v", cause)
		}
	}()
	if all := series(); r.err == nil {
		result = all
	}
	return result, r.err
}

// pages yields what body makes of each page of an index, with a transaction for each.
func pages[K noun, V, T any](r *reader, x *index[K, V], body func(*stm.Tx, []int32, []V) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for from := int32(0); from != noKey; {
			var next int32
			result := read(r, func(tx *stm.Tx) T {
				keys, values, after := x.page(tx, from)
				next = after
				return body(tx, keys, values)
			})
			if r.err == nil && next <= from {
				r.err = damage("an index is out of order after key %d", from)
			}
			if r.err != nil || !yield(result) {
				return
			}
			from = next
		}
	}
}

type entry[V any] struct {
	key   int32
	value V
}

// entries copies an index, which should have about that many entries.
func entries[K noun, V any](r *reader, x *index[K, V], about int) []entry[V] {
	all := make([]entry[V], 0, about)
	for longer := range pages(r, x, func(_ *stm.Tx, keys []int32, values []V) []entry[V] {
		longer := all
		for i, key := range keys {
			longer = append(longer, entry[V]{key, values[i]})
		}
		return longer
	}) {
		all = longer
	}
	return all
}

// snapshot is a plain copy of all that can change in a structure, for Check and State to work on.
type snapshot struct {
	*Structure
	moduleDate date
	manual     textSummary

	// The indexes' entries, and the state of the objects that they hold.
	atomicEntries    []entry[partRef]
	documentEntries  []entry[*document]
	compositeEntries []entry[*composite]
	baseEntries      []entry[*assembly]
	complexEntries   []entry[*assembly]
	dateSets         []dateSet
	compositeCopies  map[*composite]compositeCopy
	assemblyCopies   map[*assembly]assemblyState

	// What each pool holds, next out first.
	freeAtomics, freeComposites, freeBases, freeComplexes []int32
	// bookkeepingEdits is the sum of the counts in the indexes' nodes and the pools.
	bookkeepingEdits uint32
}

type compositeCopy struct {
	compositeState
	parts []partState
	text  textSummary
}

// textSummary stands for a text, which is too big to copy.
type textSummary struct {
	editCount
	length   int
	checksum uint32
	capitals int  // count of I; for the manual only
	possible bool // the operations can produce this text
}

func (s *Structure) snapshot(r *reader) *snapshot {
	snap := &snapshot{
		Structure:        s,
		moduleDate:       read(r, s.module.date.Get),
		manual:           read(r, s.summarizeManual),
		atomicEntries:    entries(r, &s.atomics, s.atomicIDs.maximum),
		documentEntries:  entries(r, &s.documents, s.compositeIDs.maximum),
		compositeEntries: entries(r, &s.composites, s.compositeIDs.maximum),
		baseEntries:      entries(r, &s.bases, s.baseIDs.maximum),
		complexEntries:   entries(r, &s.complexes, s.complexIDs.maximum),
		compositeCopies:  make(map[*composite]compositeCopy, s.compositeIDs.maximum),
		assemblyCopies:   make(map[*assembly]assemblyState, s.baseIDs.maximum+s.complexIDs.maximum),
		freeAtomics:      freeIDs(r, &s.atomicIDs),
		freeComposites:   freeIDs(r, &s.compositeIDs),
		freeBases:        freeIDs(r, &s.baseIDs),
		freeComplexes:    freeIDs(r, &s.complexIDs),
		bookkeepingEdits: s.editsInBookkeeping(r),
	}
	for i := range s.dates {
		snap.dateSets = append(snap.dateSets, read(r, func(tx *stm.Tx) dateSet { return s.dates[i].View(tx).Clone() }))
	}
	for _, e := range snap.compositeEntries {
		snap.compositeCopies[e.value] = read(r, func(tx *stm.Tx) compositeCopy { return s.copyComposite(tx, e.value) })
	}
	for _, e := range slices.Concat(snap.baseEntries, snap.complexEntries) {
		snap.assemblyCopies[e.value] = read(r, e.value.state.Get)
	}
	return snap
}

// inspect takes a snapshot and returns what judge makes of it.
func inspect[T any](ctx context.Context, s *Structure, judge func(*snapshot) T) (T, error) {
	r := reader{ctx: ctx, mem: s.mem}
	return finish(&r, func() (verdict T) {
		if snap := s.snapshot(&r); r.err == nil {
			verdict = judge(snap)
		}
		return verdict
	})
}

func (s *Structure) copyComposite(tx *stm.Tx, c *composite) compositeCopy {
	parts := make([]partState, len(c.parts))
	for i := range parts {
		parts[i] = c.parts[i].Get(tx)
	}
	text := c.document.text.View(tx)
	body, pattern := text.bytes(), documentPattern(c.id)
	size := s.dimensions.DocumentBytes
	possible := repeats(body, pattern, size)
	if rest, ok := bytes.CutPrefix(body, []byte(longOpening+pattern[len(shortOpening):])); ok {
		possible = repeats(rest, pattern, size-len(pattern))
	}
	summary := textSummary{editCount: text.editCount, length: len(body), checksum: crc32.ChecksumIEEE(body), possible: possible}
	return compositeCopy{c.state.Get(tx), parts, summary}
}

func (s *Structure) summarizeManual(tx *stm.Tx) textSummary {
	manual, size := s.module.manual.View(tx), s.dimensions.ManualBytes
	body := manual.bytes()
	return textSummary{
		editCount: manual.editCount,
		length:    len(body),
		checksum:  crc32.ChecksumIEEE(body),
		capitals:  manual.count('I'),
		possible:  repeats(body, manualPattern, size) || repeats(body, "i"+manualPattern[1:], size),
	}
}

// repeats reports whether body is pattern, repeated as many whole times as fit in size.
func repeats(body []byte, pattern string, size int) bool {
	n := len(pattern)
	return len(body) == size-size%n && bytes.HasPrefix(body, []byte(pattern)) && bytes.Equal(body[n:], body[:len(body)-n])
}

func freeIDs[K noun](r *reader, p *pool[K]) []int32 {
	ends := read(r, p.ends.Get)
	if ends.head < 0 || ends.head >= p.maximum || ends.free < 0 || ends.free > p.maximum {
		r.err = damage("a pool of %d ids claims to hold %d from position %d", p.maximum, ends.free, ends.head)
		return nil
	}
	ids := make([]int32, ends.free)
	var chunk poolChunk[K]
	for i := range ids {
		at := p.wrap(ends.head + i)
		if i == 0 || at%chunkIDs == 0 {
			chunk = read(r, p.chunks[at/chunkIDs].Get)
		}
		ids[i] = chunk.ids[at%chunkIDs]
	}
	return ids
}

// damage describes a broken invariant.
func damage(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}
