// Package stamp holds what the programs of STAMP (Cao Minh, Chung, Kozyrakis and Olukotun, 2008)
// share: their random numbers and their transactional containers. Their red-black tree is that of package intset.
package stamp
