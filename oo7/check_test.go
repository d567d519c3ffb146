package oo7

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// vandal has a few objects of a new tiny structure at hand, open for writing.
type vandal struct {
	*Worker
	base, parent *assembly
	c            *composite // base links to it
	baseState    *assemblyState
	parentState  *assemblyState
	cState       *compositeState
	part         *partState // of c, at position 1
	set          *dateSet   // for the part's date
}

func vandalized(t *testing.T, harm func(vandal)) *Structure {
	s := build(t, "none", Tiny, Classic)
	within(t, s, func(w *Worker) {
		base := s.bases.get(w.tx, 1)
		c := w.links(base)[0]
		part := c.parts[1].Edit(w.tx)
		harm(vandal{
			w, base, base.parent, c,
			base.state.Edit(w.tx), base.parent.state.Edit(w.tx), c.state.Edit(w.tx),
			part, s.dates.at(part.date).Edit(w.tx),
		})
	})
	return s
}

func TestCheckCatchesDamage(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(vandal)
		says string
	}{
		"wrong parent":   {func(v vandal) { v.base.parent = v.s.module.root }, "not its parent"},
		"wrong level":    {func(v vandal) { v.parent.level++ }, "has level 3 but hangs at level 2"},
		"base too high":  {func(v vandal) { v.s.module.root.state.Edit(v.tx).children[0] = v.base }, "has level 1 but hangs at level 4"},
		"childless":      {func(v vandal) { v.parentState.children = nil }, "has 0 children"},
		"child twice":    {func(v vandal) { v.parentState.children[1] = v.base }, "in the tree twice"},
		"cycle":          {func(v vandal) { v.parentState.children[1] = v.s.module.root }, "in the tree twice"},
		"lost child":     {func(v vandal) { v.parentState.children = v.parentState.children[1:] }, "not in the tree"},
		"nil child":      {func(v vandal) { v.parentState.children[0] = nil }, "panicked"},
		"link only":      {func(v vandal) { v.baseState.links = with(v.baseState.links, v.c) }, "no usedIn entry to match"},
		"usedIn only":    {func(v vandal) { v.cState.usedIn = with(v.cState.usedIn, v.base) }, "no link to match"},
		"dead composite": {func(v vandal) { v.deleteComposite(v.c); v.link(v.base, v.c) }, "which is not in its index"},
		"dead base":      {func(v vandal) { v.deleteAssembly(v.base); v.link(v.base, v.c) }, "no link to match"},

		"missing part":      {func(v vandal) { v.c.parts = v.c.parts[1:] }, "does not have its 10 atomic parts"},
		"foreign root part": {func(v vandal) { v.c.graph.parts[0].id += 10 }, "do not run on from its root part's"},
		"part's composite":  {func(v vandal) { v.c.graph.parts[1].composite++ }, "points back to composite"},
		"half a swap":       {func(v vandal) { v.part.x = v.part.y }, "has x ="},
		"negative x":        {func(v vandal) { v.part.x, v.part.y = -1, 0 }, "has x ="},
		"five connections":  {func(v vandal) { v.c.graph.connections = v.c.graph.connections[1:] }, "6 connections each"},
		"connection leaves": {func(v vandal) { v.c.graph.destinations[0][0] = 99 }, "no outgoing one to match"},
		"lost incoming":     {func(v vandal) { v.c.graph.parts[1].inDegree-- }, "no incoming one to match"},
		"connection length": {func(v vandal) { v.c.graph.connections[0] = 0 }, "length 0"},

		"module date":    {func(v vandal) { v.s.module.date.Set(v.tx, 0) }, "the module has"},
		"assembly type":  {func(v vandal) { v.base.kind = 10 }, "has type 10"},
		"assembly date":  {func(v vandal) { v.parentState.date = 2001 }, "date 2001"},
		"composite type": {func(v vandal) { v.c.kind = 10 }, "has type 10"},
		"composite date": {func(v vandal) { v.cState.date = 1500 }, "date 1500"},
		"part type":      {func(v vandal) { v.c.graph.parts[1].kind = 10 }, "has type 10"},
		"part date":      {func(v vandal) { v.part.date = 998 }, "date 998"},
		"title":          {func(v vandal) { v.c.document.title = "Untitled" }, "title index holds the wrong object"},
		"document owner": {func(v vandal) { v.c.document.composite = nil }, "points back to another composite"},
		"document text":  {func(v vandal) { v.c.document.text.Edit(v.tx).bytes()[300] = '?' }, "a text that no operation produces"},
		"lost document":  {func(v vandal) { v.c.document.text.Set(v.tx, text{}) }, "a text that no operation produces"},
		"half a flip":    {func(v vandal) { flipBlock(v.s.module.manual.Edit(v.tx).bytes()[:5000], 'I') }, "the manual has a text"},

		"base unindexed":      {func(v vandal) { v.s.bases.delete(&v.editor, 1) }, "base assembly 1 is in the tree but not in its index"},
		"complex unindexed":   {func(v vandal) { v.s.complexes.delete(&v.editor, 1) }, "complex assembly 1 is in the tree but not"},
		"composite unindexed": {func(v vandal) { v.s.composites.delete(&v.editor, v.c.id) }, "which is not in its index"},
		"document unindexed":  {func(v vandal) { v.s.documents.delete(&v.editor, titleKey([]byte(v.c.document.title))) }, "not in the title index"},
		"part unindexed":      {func(v vandal) { v.s.atomics.delete(&v.editor, 7) }, "holds 399 parts of 400"},
		"base misfiled":       {func(v vandal) { v.s.bases.put(&v.editor, 2, v.base) }, "wrong object under key 2"},
		"complex misfiled":    {func(v vandal) { v.s.complexes.put(&v.editor, 1, v.base) }, "wrong object under key 1"},
		"composite misfiled":  {func(v vandal) { v.s.composites.put(&v.editor, 41, v.c) }, "wrong object under key 41"},
		"part misfiled":       {func(v vandal) { v.s.atomics.put(&v.editor, 401, v.c.ref(0)) }, "wrong object under key 401"},
		"dead document": {func(v vandal) {
			v.deleteComposite(v.c)
			v.s.documents.put(&v.editor, titleKey([]byte(v.c.document.title)), &v.c.document)
		}, "holds 40 documents for 39 composites"},
		"keys out of order": {func(v vandal) {
			leaf := v.s.bases.root.View(v.tx).values[0].leaf.Edit(v.tx)
			slices.Reverse(leaf.keys[4:6])
			slices.Reverse(leaf.values[4:6])
		}, "has key 5 after key 6"},
		"lost index node":   {func(v vandal) { v.s.atomics.root.Set(v.tx, branch[atomicParts, partRef]{}) }, "panicked"},
		"half a redate":     {func(v vandal) { v.part.date = v.part.date.redated() }, "not in the date index under its date"},
		"dated twice":       {func(v vandal) { v.set.add(v.c.ref(2)) }, "holds 401 parts where 400 are live"},
		"vacancies in loop": {func(v vandal) { v.set.slots = append(v.set.slots, -1) }, "vacant slots"},

		"part id leaked":      {func(v vandal) { v.s.atomicIDs.take(&v.editor) }, "atomic part id 401 is neither live nor in its pool"},
		"composite id leaked": {func(v vandal) { v.s.compositeIDs.take(&v.editor) }, "composite id 41 is neither"},
		"live id in pool":     {func(v vandal) { v.s.baseIDs.give(&v.editor, 1) }, "base assembly id 1 is in its pool twice, or both"},
		"id in pool twice":    {func(v vandal) { v.s.complexIDs.give(&v.editor, 41) }, "complex assembly id 41 is in its pool twice"},
		"id out of range":     {func(v vandal) { v.s.baseIDs.give(&v.editor, 86) }, "outside 1..85"},
		"pool overfull":       {func(v vandal) { v.s.baseIDs.ends.Edit(v.tx).free = 1 << 30 }, "claims to hold"},
	} {
		t.Run(name, func(t *testing.T) {
			s := vandalized(t, test.harm)
			err := s.Check(t.Context())
			require.ErrorIs(t, err, ErrDamaged)
			assert.ErrorContains(t, err, test.says)
			if _, err := s.State(t.Context()); err != nil {
				assert.ErrorIs(t, err, ErrDamaged)
			}
		})
	}
}

// Each of these is what an update in the wrong order looks like: valid, but different.
func TestStateSeesWhatCheckCannot(t *testing.T) {
	states := map[State]string{}
	for name, change := range map[string]func(vandal){
		"nothing":          func(vandal) {},
		"swap":             func(v vandal) { v.part.swap() },
		"redate part":      func(v vandal) { v.onParts(v.c, []uint8{1}, redate) },
		"redate base":      func(v vandal) { v.onAssembly(v.base, redate) },
		"redate complex":   func(v vandal) { v.onAssembly(v.parent, redate) },
		"redate composite": func(v vandal) { v.onComposite(v.c, redate) },
		"document":         func(v vandal) { v.onDocument(v.c, toggle) },
		"manual":           func(v vandal) { v.flipManual(toggle) },
		"children's order": func(v vandal) { slices.Reverse(v.parentState.children) },
		"links' order":     func(v vandal) { slices.Reverse(v.baseState.links) },
		"usedIn's order":   func(v vandal) { slices.Reverse(v.cState.usedIn) },
		"part pool":        func(v vandal) { rotate(&v.editor, &v.s.atomicIDs) },
		"composite pool":   func(v vandal) { rotate(&v.editor, &v.s.compositeIDs) },
		"base pool":        func(v vandal) { rotate(&v.editor, &v.s.baseIDs) },
		"complex pool":     func(v vandal) { rotate(&v.editor, &v.s.complexIDs) },
	} {
		s := vandalized(t, change)
		assert.NoError(t, s.Check(t.Context()), name)
		state := stateOf(t, s)
		assert.Empty(t, states[state], "has the same state as %q", name)
		states[state] = name
	}
	assert.Equal(t, "nothing", states[stateOf(t, build(t, "norec", Tiny, Classic))])
}

func rotate[K noun](e *editor, p *pool[K]) {
	id, _ := p.take(e)
	p.give(e, id)
}

func TestCancelledCheckIsNotDamage(t *testing.T) {
	s := build(t, "tl2", Tiny, Steady)
	for looks := 0; looks < 2400; looks += 1 + looks/8 {
		err := s.Check(&countdown{t.Context(), looks})
		require.ErrorIs(t, err, context.Canceled, "after %d looks", looks)
		require.NotErrorIs(t, err, ErrDamaged)
	}
}
