package oo7

import (
	"fmt"
	"strings"

	"github.com/stmbench7-go/stmbench7/stm"
)

// Category is one of the four groups of operations.
type Category uint8

// The categories, numbered from 0.
const (
	LongTraversal Category = iota
	ShortTraversal
	ShortOperation
	StructureModification
)

// String returns the category's name, such as "long traversal".
func (c Category) String() string {
	names := [...]string{"long traversal", "short traversal", "short operation", "structure modification"}
	if int(c) >= len(names) {
		return fmt.Sprintf("Category(%d)", uint8(c))
	}
	return names[c]
}

// Operation is one of the benchmark's 45 operations.
type Operation uint8

// The operations, numbered from 0, under the original's names. [Operation.Summary] describes each.
const (
	T1 Operation = iota
	T2a
	T2b
	T2c
	T3a
	T3b
	T3c
	T4
	T5
	T6
	Q6
	Q7
	ST1
	ST2
	ST3
	ST4
	ST5
	ST6
	ST7
	ST8
	ST9
	ST10
	OP1
	OP2
	OP3
	OP4
	OP5
	OP6
	OP7
	OP8
	OP9
	OP10
	OP11
	OP12
	OP13
	OP14
	OP15
	SM1
	SM2
	SM3
	SM4
	SM5
	SM6
	SM7
	SM8
)

// Operations returns every operation in order.
func Operations() []Operation {
	all := make([]Operation, len(definitions))
	for i := range all {
		all[i] = Operation(i)
	}
	return all
}

// parseOperation returns the operation with the given name, in any letter case.
func parseOperation(name string) (Operation, error) {
	var names [len(definitions)]string
	for i := range definitions {
		if names[i] = definitions[i].name; strings.EqualFold(name, names[i]) {
			return Operation(i), nil
		}
	}
	return 0, unknownName("operation", name, names[:])
}

// String returns the operation's name, such as "T2a", or its number if it is not an operation.
func (op Operation) String() string {
	if !op.valid() {
		return fmt.Sprintf("Operation(%d)", uint8(op))
	}
	return definitions[op].name
}

// Category returns the group that the operation belongs to.
func (op Operation) Category() Category { return definitions[op].category }

// ReadOnly reports whether the operation never writes, and so runs as a read-only transaction.
func (op Operation) ReadOnly() bool { return definitions[op].writes == 0 }

// Summary says in a line what the operation does.
func (op Operation) Summary() string { return definitions[op].summary }

func (op Operation) valid() bool { return int(op) < len(definitions) }

// The lock classes, for engines that lock by class. They follow the Java original's medium-grained
// locking. Every operation also holds the structure lock. That lock guards everything that only
// modifications change: the lists, the pools and every index but the date index. A modification holds
// it exclusively, and so needs no other lock. Every other operation shares it.
//
// Each level of assemblies has a lock. Locks are taken before an operation starts, so OP6 and OP12 take
// the locks of all complex levels, and not only of the level that their random id leads to.
const (
	maxLevels = 9

	lockBases      = stm.LockStructure << baseLevel // dates of base assemblies; level n has bit n
	lockComplexes  = lockAssemblies &^ lockBases
	lockAssemblies = lockComposites - lockBases
	lockComposites = lockBases << maxLevels // dates of composites
	lockAtomics    = lockComposites << 1    // atomic parts, and the date index
	lockDocuments  = lockComposites << 2
	lockManual     = lockComposites << 3
)

// levelLocks returns the locks of the levels in a tree of that height.
func levelLocks(levels int) stm.LockSet { return lockBases<<levels - lockBases }

type definition struct {
	name          string
	category      Category
	run           func(*Worker, action) int // returns the result, or failed
	action        action
	reads, writes stm.LockSet // the lock classes that it shares, and those that it holds exclusively
	summary       string
}

var definitions = [...]definition{
	T1: {"T1", LongTraversal, everyLink((*Worker).onPartGraph), touch, lockAtomics, 0,
		"touch every atomic part of every linked composite"},
	T2a: {"T2a", LongTraversal, everyLink((*Worker).onPartGraph), swap | rootOnly, 0, lockAtomics,
		"as T1, swapping x and y of each root part"},
	T2b: {"T2b", LongTraversal, everyLink((*Worker).onPartGraph), swap, 0, lockAtomics,
		"as T1, swapping x and y of every part"},
	T2c: {"T2c", LongTraversal, everyLink((*Worker).onPartGraph), swap | fourTimes, 0, lockAtomics,
		"as T1, swapping x and y of every part four times"},
	T3a: {"T3a", LongTraversal, everyLink((*Worker).onPartGraph), redate | rootOnly, 0, lockAtomics,
		"as T1, redating each root part"},
	T3b: {"T3b", LongTraversal, everyLink((*Worker).onPartGraph), redate, 0, lockAtomics,
		"as T1, redating every part"},
	T3c: {"T3c", LongTraversal, everyLink((*Worker).onPartGraph), redate | fourTimes, 0, lockAtomics,
		"as T1, redating every part four times"},
	T4: {"T4", LongTraversal, everyLink((*Worker).onDocument), touch, lockDocuments, 0,
		"count a letter in the document of every linked composite"},
	T5: {"T5", LongTraversal, everyLink((*Worker).onDocument), toggle, 0, lockDocuments,
		"edit the document of every linked composite"},
	T6: {"T6", LongTraversal, everyLink((*Worker).onRootPart), touch, lockAtomics, 0,
		"touch the root part of every linked composite"},
	Q6: {"Q6", LongTraversal, (*Worker).outdatedTree, touch, lockAssemblies | lockComposites, 0,
		"count the assemblies at or above an outdated base assembly"},
	Q7: {"Q7", LongTraversal, (*Worker).everyPart, touch, lockAtomics, 0,
		"touch every atomic part through the id index"},

	ST1: {"ST1", ShortTraversal, randomPath((*Worker).onRandomPart), touch, lockAtomics, 0,
		"follow a random path to one atomic part and read it"},
	ST2: {"ST2", ShortTraversal, randomPath((*Worker).onDocument), touch, lockDocuments, 0,
		"follow a random path to a document and count a letter"},
	ST3: {"ST3", ShortTraversal, (*Worker).ancestors, touch, lockAssemblies, 0,
		"touch the assemblies above a random atomic part"},
	ST4: {"ST4", ShortTraversal, (*Worker).usersByTitle, touch, lockBases | lockDocuments, 0,
		"look up 100 titles and touch the base assemblies that use them"},
	ST5: {"ST5", ShortTraversal, (*Worker).outdatedBases, touch, lockBases | lockComposites, 0,
		"count the outdated base assemblies through the id index"},
	ST6: {"ST6", ShortTraversal, randomPath((*Worker).onRandomPart), swap, 0, lockAtomics,
		"as ST1, swapping x and y of the part"},
	ST7: {"ST7", ShortTraversal, randomPath((*Worker).onDocument), toggle, 0, lockDocuments,
		"follow a random path to a document and edit it"},
	ST8: {"ST8", ShortTraversal, (*Worker).ancestors, redate, 0, lockAssemblies,
		"redate the assemblies above a random atomic part"},
	ST9: {"ST9", ShortTraversal, randomPath((*Worker).onPartGraph), touch, lockAtomics, 0,
		"follow a random path to a composite and touch its parts"},
	ST10: {"ST10", ShortTraversal, randomPath((*Worker).onPartGraph), swap, 0, lockAtomics,
		"as ST9, swapping x and y of every part"},

	OP1: {"OP1", ShortOperation, (*Worker).tenParts, touch, lockAtomics, 0,
		"touch ten random atomic parts"},
	OP2: {"OP2", ShortOperation, datedFrom(1990), touch, lockAtomics, 0,
		"touch the newest 1% of atomic parts through the date index"},
	OP3: {"OP3", ShortOperation, datedFrom(1900), touch, lockAtomics, 0,
		"touch the newest 10% of atomic parts through the date index"},
	OP4: {"OP4", ShortOperation, (*Worker).countInManual, touch, lockManual, 0,
		"count a letter in the manual"},
	OP5: {"OP5", ShortOperation, (*Worker).compareManualEnds, touch, lockManual, 0,
		"compare the manual's first and last bytes"},
	OP6: {"OP6", ShortOperation, (*Worker).complexSiblings, touch, lockComplexes, 0,
		"touch a random complex assembly and its siblings"},
	OP7: {"OP7", ShortOperation, (*Worker).baseSiblings, touch, lockBases, 0,
		"touch a random base assembly and its siblings"},
	OP8: {"OP8", ShortOperation, (*Worker).linkedComposites, touch, lockComposites, 0,
		"touch the composites of a random base assembly"},
	OP9: {"OP9", ShortOperation, (*Worker).tenParts, swap, 0, lockAtomics,
		"swap x and y of ten random atomic parts"},
	OP10: {"OP10", ShortOperation, datedFrom(1990), swap, 0, lockAtomics,
		"as OP2, swapping x and y of every part"},
	OP11: {"OP11", ShortOperation, (*Worker).flipManual, toggle, 0, lockManual,
		"change the case of a letter throughout the manual"},
	OP12: {"OP12", ShortOperation, (*Worker).complexSiblings, redate, 0, lockComplexes,
		"redate a random complex assembly and its siblings"},
	OP13: {"OP13", ShortOperation, (*Worker).baseSiblings, redate, 0, lockBases,
		"redate a random base assembly and its siblings"},
	OP14: {"OP14", ShortOperation, (*Worker).linkedComposites, redate, 0, lockComposites,
		"redate the composites of a random base assembly"},
	OP15: {"OP15", ShortOperation, (*Worker).tenParts, redate, 0, lockAtomics,
		"redate ten random atomic parts"},

	SM1: {"SM1", StructureModification, (*Worker).addComposite, 0, 0, stm.LockStructure,
		"make a composite with its document and atomic parts"},
	SM2: {"SM2", StructureModification, (*Worker).removeComposite, 0, 0, stm.LockStructure,
		"delete a random composite"},
	SM3: {"SM3", StructureModification, (*Worker).addLink, 0, 0, stm.LockStructure,
		"link a random base assembly to a random composite"},
	SM4: {"SM4", StructureModification, (*Worker).removeLink, 0, 0, stm.LockStructure,
		"remove a link from a random base assembly"},
	SM5: {"SM5", StructureModification, (*Worker).addBase, 0, 0, stm.LockStructure,
		"make a base assembly beside a random one"},
	SM6: {"SM6", StructureModification, (*Worker).removeBase, 0, 0, stm.LockStructure,
		"delete a random base assembly"},
	SM7: {"SM7", StructureModification, (*Worker).addSubtree, 0, 0, stm.LockStructure,
		"make a subtree under a random complex assembly"},
	SM8: {"SM8", StructureModification, (*Worker).removeSubtree, 0, 0, stm.LockStructure,
		"delete a random complex assembly with its subtree"},
}
