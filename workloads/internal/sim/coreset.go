package sim

// A coreSet has a bit for each core. All the sets of one machine have the same length.
type coreSet []uint64

// A coreBit is one core's place in a set.
type coreBit struct {
	word int
	bit  uint64
}

func newCoreSet(cores int) coreSet { return make(coreSet, 1+(cores-1)/64) }

func bitOf(number int) coreBit { return coreBit{number / 64, 1 << (number % 64)} }

func (s coreSet) add(c coreBit) { s[c.word] |= c.bit }

// keepOnly leaves c as the only member.
func (s coreSet) keepOnly(c coreBit) {
	for i := range s {
		s[i] = 0
	}
	s.add(c)
}

// others says whether the set has any core but c within c's group, and any beyond it.
func (s coreSet) others(c coreBit, group coreSet) (within, beyond bool) {
	var in, out uint64
	for i, members := range s {
		if i == c.word {
			members &^= c.bit
		}
		in, out = in|members&group[i], out|members&^group[i]
	}
	return in != 0, out != 0
}
