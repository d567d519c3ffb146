package orderedmap

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// A record is the data that belongs to a key. It is one Var, which an STM copies whole.
//
// A lost overwrite leaves no trace in the data once another overwrite has followed it. So each record counts its
// writes, and the counts must add up to the writes that have committed.
type record struct {
	data []byte
	// id is the key, or the pair of twins, that it belongs to.
	id     int
	writes int64
	// sum is the checksum of data. Every read works it out again, and so reads every byte.
	sum uint64
}

// fieldCount is how many fields a record has, as in YCSB. A record of fewer bytes has a field for each.
const fieldCount = 10

func (r record) Clone() record {
	r.data = bytes.Clone(r.data)
	return r
}

// Class is the name that --explain gives to a Var of this type.
func (record) Class() string { return "record" }

// newRecord makes the first contents of a record in data.
func newRecord(id int, data []byte) record {
	randomize(data, scramble(id))
	return record{data: data, id: id, sum: checksum(data)}
}

// overwrite gives one field new contents. The seed picks the field and the contents.
func (r *record) overwrite(seed uint64) {
	size, fields := len(r.data), min(len(r.data), fieldCount)
	field := int(seed % uint64(fields))
	from, to := field*size/fields, (field+1)*size/fields
	words := r.data[from&^7 : to] // the checksum's words start at multiples of 8
	r.sum -= checksum(words)
	randomize(r.data[from:to], seed)
	r.sum += checksum(words)
	r.writes++
}

// read reads the whole record and folds it into a digest. It fails if the record is damaged, or does not belong to id.
func (r *record) read(digest uint64, id, size int) (uint64, error) {
	switch sum := checksum(r.data); {
	case r.id != id || len(r.data) != size:
		return 0, fmt.Errorf("in place of record %d there are %d bytes of record %d", id, len(r.data), r.id)
	case sum != r.sum:
		return 0, fmt.Errorf("record %d does not match its checksum", id)
	default:
		return foldWord(foldWord(digest, sum), uint64(r.writes)), nil
	}
}

// checksum adds up data as little-endian words. Unlike a CRC, it can be brought up to date from one field alone.
func checksum(data []byte) (sum uint64) {
	le := binary.LittleEndian
	for ; len(data) >= 32; data = data[32:] {
		sum += le.Uint64(data) + le.Uint64(data[8:]) + le.Uint64(data[16:]) + le.Uint64(data[24:])
	}
	for ; len(data) >= 8; data = data[8:] {
		sum += le.Uint64(data)
	}
	for i, b := range data {
		sum += uint64(b) << (8 * i)
	}
	return sum
}

// randomize fills data from a linear congruential generator. A better one would take longer than the rest of an overwrite.
func randomize(data []byte, state uint64) {
	next := func() uint64 {
		state = state*6364136223846793005 + 1
		return state ^ state>>32
	}
	for ; len(data) >= 8; data = data[8:] {
		binary.LittleEndian.PutUint64(data, next())
	}
	for i, word := 0, next(); i < len(data); i++ {
		data[i] = byte(word >> (8 * i))
	}
}
