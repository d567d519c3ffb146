package vacation

// A checksum is a sum of hashes, with one hash for each reservation, customer and booking. A client adds the hash
// of whatever it writes, and subtracts the hash of the value that it replaced. So unless an update was lost, the
// first checksum plus the clients' sums equals the last checksum, whatever the order of the commits.
type checksum uint64

func hashOf(words ...uint64) checksum {
	h := uint64(len(words))
	for _, w := range words {
		h = (h ^ w) * 0x9E3779B97F4A7C15
		h ^= h >> 29
	}
	return checksum(h)
}

func (i item) word() uint64 { return uint64(i.kind)<<32 | uint64(i.id) }

func (r *reservation) hash(of item) checksum {
	return hashOf(of.word(), uint64(r.total), uint64(r.used)<<32|uint64(r.price), r.edits)
}

func (b booking) hash(customerID int) checksum {
	return hashOf(uint64(customerID), b.word(), uint64(b.price))
}

func customerHash(id int) checksum { return hashOf(uint64(id), 0) }
