// Package stamp holds what the programs of STAMP (Cao Minh, Chung, Kozyrakis and Olukotun, 2008) share: their
// random numbers and their transactional containers. Their red-black tree is intset.Map.
//
// Each program's package comment lists its own differences from the original, and defines its outcome. These
// differences are common to the programs:
//
//   - A tree node has one Var for its children and colour. STAMP's node has a word for each field, and a parent pointer.
//   - To remove a node with two children, the tree moves the successor. STAMP copies the successor's key and value.
//   - The collector frees memory. STAMP on TinySTM locks what it frees.
//
// The programs check that no transaction was lost. They also notice a single write that is lost from a commit, if
// the loss leaves any trace. A lost write to a node that is being removed leaves none.
package stamp
