package oo7

import (
	"context"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Structure is an OO7 design database that lives in one [stm.Memory].
type Structure struct {
	mem        *stm.Memory
	config     Config
	dimensions Dimensions
	module     module
	ledger     ledger

	atomics    index[atomicParts, partRef]
	documents  index[documents, *document] // by titleKey
	composites index[compositeParts, *composite]
	bases      index[baseAssemblies, *assembly]
	complexes  index[complexAssemblies, *assembly]
	dates      dateIndex

	atomicIDs    pool[atomicParts]
	compositeIDs pool[compositeParts]
	baseIDs      pool[baseAssemblies]
	complexIDs   pool[complexAssemblies]
}

// Build makes a structure in mem. The whole build is one transaction that writes every object:
// over 100,000 at the default size and a million at the large, which is a test in itself.
func Build(ctx context.Context, mem *stm.Memory, config Config) (*Structure, error) {
	config, err := config.resolved()
	if err != nil {
		return nil, err
	}
	var s *Structure
	err = mem.Atomically(ctx, func(tx *stm.Tx) error {
		s = &Structure{mem: mem, config: config, dimensions: config.Size.Dimensions()}
		// The steady rules govern modifications only, so both rules build the same structure.
		builder := Worker{s: s, editor: editor{tx: tx}, rng: seeded(config.Seed)}
		builder.build()
		s.ledger.open().edits = builder.edits
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Config returns what the structure was built from, with the defaults filled in.
func (s *Structure) Config() Config { return s.config }

// An assemblyIndex and an idPool are what base and complex assemblies each have.
type (
	assemblyIndex interface {
		put(e *editor, id int32, a *assembly)
		delete(e *editor, id int32)
	}
	idPool interface {
		take(*editor) (id int32, ok bool)
		give(e *editor, id int32)
	}
)

// assemblies returns the index and the pool for the assemblies at a level.
func (s *Structure) assemblies(level uint8) (assemblyIndex, idPool) {
	if level == baseLevel {
		return &s.bases, &s.baseIDs
	}
	return &s.complexes, &s.complexIDs
}

func (w *Worker) build() {
	s, tx := w.s, w.tx
	initial := s.dimensions.Census()

	s.atomics.init(&w.editor)
	s.documents.init(&w.editor)
	s.composites.init(&w.editor)
	s.bases.init(&w.editor)
	s.complexes.init(&w.editor)
	for i := range s.dates {
		edit(&w.editor, &s.dates[i]).slots = make([]partRef, 0, initial.Atomics/dateSpan*5/4)
	}
	s.atomicIDs.init(&w.editor, initial.Atomics, headroomFor(initial.Composites)*s.dimensions.PartsPerComposite)
	s.compositeIDs.init(&w.editor, initial.Composites, headroomFor(initial.Composites))
	s.baseIDs.init(&w.editor, initial.Bases, headroomFor(initial.Bases))
	s.complexIDs.init(&w.editor, initial.Complexes, headroomFor(initial.Complexes))

	for range initial.Composites {
		w.makeComposite()
	}
	s.module.kind = w.drawKind()
	s.module.date.Set(tx, w.drawDate(usualDate))
	edit(&w.editor, &s.module.manual).fill(manualPattern, s.dimensions.ManualBytes)
	s.module.root = w.makeAssembly(nil, uint8(s.dimensions.Levels))
	for base := range s.bases.values(tx) {
		for range initialLinks {
			w.link(base, s.composites.get(tx, int32(1+w.rng.below(initial.Composites))))
		}
	}
}
