package orderedmap

// fold is a step of FNV-1a, on a word at a time.
func fold(hash uint64, n int) uint64 { return foldWord(hash, uint64(n+1)) }

func foldWord(hash, word uint64) uint64 { return (hash ^ word) * fnvPrime }

const fnvPrime = 0x100000001b3

// scramble hashes n so that every bit of the result looks random, also for evenly spaced keys. It is MurmurHash3's last step.
func scramble[T int | int64](n T) uint64 {
	x := uint64(n) + 1 // since 0 would stay 0
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	return x ^ x>>33
}
