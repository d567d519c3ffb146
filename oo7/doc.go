// Package oo7 is the STMBench7 workload: the OO7 design database, the 45 operations on it, its
// invariants, and traces of expected results.
//
// [Build] makes a [Structure] in any [stm.Memory]. Each goroutine then takes a [Worker] and calls
// [Worker.Do], which runs one operation as one transaction. An operation is a pure function of its
// seed and the structure's state, so one thread gives the same results on every engine, and the
// same as the Java original by Guerraoui, Kapalka and Vitek. [Trace.Replay] verifies that.
//
// The package knows no engine, thread or clock. [Structure.Check] lists the invariants, [ReadTrace]
// defines the format of a trace, and [State] defines a trace's checksums.
//
// STMBench7 adapts the OO7 database benchmark of Carey, DeWitt and Naughton to transactional memory.
//
// # The structure
//
//	module ─ manual
//	  └ complex assembly (the root, at the top level)
//	      └ complex assemblies, down to level 2
//	          └ base assemblies (level 1)
//	              ⇄ composite parts ─ document
//	                  └ atomic parts ⇄ atomic parts
//
// A base assembly has links to composite parts, or composites for short. Each link is mirrored by an
// entry in the composite's usedIn list. Atomic parts are joined by connections.
//
// [Size.Dimensions] gives the numbers for each size. At the start a complex assembly has 3 children,
// and a base assembly has 3 links to random composites, repeats allowed. An atomic part has 6 outgoing
// connections inside its composite: one to the next part in a ring, and five at random. A composite's
// first atomic part is its root part.
//
//   - The module, assemblies, composites and atomic parts each have an id, a type from 0 to 9, and a
//     build date. Dates start in 1000..1999, except that a composite's is in 2000..2999 one time in
//     ten, and otherwise in 0..999.
//   - An atomic part also has the coordinates x and y, which differ by one.
//   - A connection has a type and a length, and never changes.
//   - A document has the title "Composite Part #ID". Its text is the line "I am the documentation for
//     composite part #ID", as many whole times as fit.
//   - The manual's text is the line "I am the manual for module #1", as many whole times as fit.
//
// Six ordered indexes find atomic parts by id and by date, documents by title, and composites, base
// assemblies and complex assemblies by id.
//
// Each kind of object takes its ids from a first-in first-out pool. The pool's maximum is 105% of the
// initial count, rounded down. The pool of atomic parts has just enough ids for the maximum of
// composites. A random id is drawn from 1 to the maximum, so it may name nothing.
//
// # Operations
//
// An operation returns an integer, or fails. A failure is an outcome and not an abort: the transaction
// commits. Except along a random path, a random assembly, composite or atomic part is found by a random
// id. If the id names nothing, the operation fails, unless its table says that it skips absent ids.
//
// Each operation has its own seed, and every attempt starts again from that seed. The generator is the
// one that Java documents for java.util.Random. No operation caches a count, skips a walk or folds
// repeated updates into one.
//
// The tables below use these terms:
//
//	touch        read an object's date, or a document's text, through the transaction
//	swap         exchange an atomic part's x and y
//	redate       lower an even date by one, or raise an odd date by one; an atomic part
//	             also moves in the date index
//	toggle       change a document's leading "I am" to "This is", or back
//	every link   go depth first from the root assembly, and visit a composite once for
//	             each link to it
//	part graph   go depth first from a composite's root part along connections, and
//	             visit each part once
//	random path  take a random child at each level, and then a random link; fail at a
//	             base assembly that has no links
//	ancestors    for a random atomic part, the base assemblies that use its composite
//	             and all assemblies above them, each once
//	outdated     said of a base assembly that links to a composite with a later date
//	             than its own
//
// Read-only operations have a star. The long traversals are:
//
//	      does                                          returns
//	T1*   every link, part graph: touch each part       parts visited
//	T2a   as T1, but swap the root part                 swaps
//	T2b   as T1, but swap every part                    swaps
//	T2c   as T1, but swap every part four times         swaps
//	T3a   as T1, but redate the root part               redates
//	T3b   as T1, but redate every part                  redates
//	T3c   as T1, but redate every part four times       redates
//	T4*   every link: count "I" in the document         the sum
//	T5    every link: toggle the document               toggles
//	T6*   every link: touch the root part               parts visited
//	Q6*   find the outdated base assemblies, walking    their number, plus that of the
//	      the whole tree                                complex assemblies above them
//	Q7*   touch every atomic part, by the id index      parts
//
// The short traversals are:
//
//	      does                                          returns
//	ST1*  random path: touch a random part              x + y
//	ST2*  random path: count "I" in the document        the count
//	ST3*  touch the ancestors                           assemblies
//	ST4*  look up the titles of 100 random composite    entries
//	      ids, skipping absent ones, and touch each
//	      entry of the composites' usedIn
//	ST5*  check every base assembly, by the id index    how many are outdated
//	ST6   random path: swap a random part               x + y
//	ST7   random path: toggle the document              1
//	ST8   redate the ancestors                          assemblies
//	ST9*  random path, part graph: touch each part      parts
//	ST10  random path, part graph: swap each part       parts
//
// The short operations are:
//
//	      does                                          returns
//	OP1*  touch the parts of ten random atomic ids,     parts found
//	      skipping absent ones
//	OP2*  touch the parts dated 1990..1998, by the      parts
//	      date index
//	OP3*  as OP2, for the dates 1900..1998              parts
//	OP4*  count "I" in the manual                       the count
//	OP5*  compare the manual's first and last bytes     1 if equal, else 0
//	OP6*  touch a random complex assembly and its       assemblies
//	      siblings
//	OP7*  as OP6, for a random base assembly            assemblies
//	OP8*  touch the composite of each link of a         links
//	      random base assembly
//	OP9   as OP1, but swap                              parts found
//	OP10  as OP2, but swap                              parts
//	OP11  change every "I" in the manual to "i", or     count of the new letter
//	      every "i" to "I" if it starts with "i"
//	OP12  as OP6, but redate                            assemblies
//	OP13  as OP7, but redate                            assemblies
//	OP14  as OP8, but redate                            links
//	OP15  as OP1, but redate                            parts found
//
// The structure modifications are as follows, under the [Classic] rules:
//
//	      does                                          returns  also fails when
//	SM1   make a composite with its document and        0        no id is left
//	      parts, linked to nothing
//	SM2   delete a random composite and every link      0
//	      to it
//	SM3   link a random base assembly to a random       0
//	      composite
//	SM4   remove a random link of a random base         0        it has no link
//	      assembly
//	SM5   make a sibling for a random base assembly     0        no id is left
//	SM6   delete a random base assembly                 1        it is an only child
//	SM7   make a child, with its whole subtree,         1        ids run out
//	      under a random complex assembly
//	SM8   delete a random complex assembly with its     1        it is the root or
//	      subtree                                                an only child
//
// An SM7 that runs out of ids deletes what it has made, and commits. That changes the order of the ids
// in the pools.
//
// # The steady rules
//
// Under the classic rules, which are the original's, deletions remove links and creations add none. So
// the structure wastes away, and a faster engine is given easier work. The [Steady] rules keep the
// structure near its initial size. They give each kind of object a floor, which is as far below its
// initial count as its pool's maximum is above. They change only the modifications:
//
//   - SM2 fails when composites are at their floor. It replaces each link that it removes by a link to
//     a random live composite.
//   - SM3 fails when the base assembly has 5 links, and SM4 when it has 1 link.
//   - SM5 and SM7 fail when the parent has 4 children. They link each new base assembly to 3 random
//     live composites.
//   - SM6 and SM8 fail when the parent has 2 children, or when base or complex assemblies would fall
//     below their floor.
//
// The pools already give the live counts, so these rules add no shared counter.
//
// # The mix
//
// Package workloads chooses the operations. Long traversals weigh 5, short traversals 40, short
// operations 45 and modifications 10. A category that is switched off weighs 0. The read-only share
// splits each category's weight between its read-only operations and its updates, and the operations of
// each class get equal parts. Modifications have no read-only class, so they keep only the updates'
// part of their weight. The weights are then scaled to add up to 100%.
//
// # What an engine sees
//
//   - Each assembly, composite and atomic part has one Var, which holds its date together with its
//     lists or coordinates.
//   - Each document has one Var for its whole text, and so has the manual. An STM copies the whole text
//     to edit it.
//   - Ids, types, parents, titles and connections never change, so they are in no Var.
//   - The indexes by id and by title are B+trees, with a Var for each node of up to 64 entries.
//   - The date index is a table, with a Var for each date's set of parts.
//   - A pool has one Var for its two ends, and one for every 64 ids.
//
// An operation opens each object that it acts on or touches, and each object whose list it follows. The
// two indexes of atomic parts name a part by its composite's id and its position there. So an operation
// that goes through either of them also reads the composite index.
//
// For the engine medium, each operation declares the lock classes that it reads and writes. The table
// definitions in operations.go lists them.
package oo7
