package genome

import (
	"strings"

	"github.com/stmbench7-go/stmbench7/workloads/internal/stamp"
)

// A segment is a piece of the gene, given by its offset there. That only saves
// memory: the sequencer hashes and compares a segment's text, and never its offset.
type segment int32

// A sample is a gene and the segments cut from it. It never changes.
type sample struct {
	gene          string
	segmentLength int
	segments      []segment
	// cut says, by offset, whether any segment starts there.
	cut []bool
}

func (s *sample) text(of segment) string { return s.gene[of:][:s.segmentLength] }

func (s *sample) compare(a, b segment) int { return strings.Compare(s.text(a), s.text(b)) }

// draw makes the sample that STAMP makes.
func (p *parameters) draw() *sample {
	random, gene := stamp.NewRandom(0), make([]byte, p.geneLength)
	for i := range gene {
		gene[i] = "acgt"[random.Below(4)]
	}
	offsets := p.geneLength - p.segmentLength + 1
	s := &sample{gene: string(gene), segmentLength: p.segmentLength, segments: make([]segment, 0, p.segments+offsets), cut: make([]bool, offsets)}
	for range p.segments {
		s.cutAt(random.Below(offsets))
	}
	if !s.cut[0] {
		s.cutAt(0)
	}
	// Each segment must overlap the one before it, and the last must end with the gene.
	for offset, previous := 1, 0; offset < offsets; offset++ {
		if !s.cut[offset] && (offset-previous == p.segmentLength-1 || offset == offsets-1) {
			s.cutAt(offset)
		}
		if s.cut[offset] {
			previous = offset
		}
	}
	return s
}

func (s *sample) cutAt(offset int) {
	s.segments, s.cut[offset] = append(s.segments, segment(offset)), true
}

// distinct returns the set of the segments' texts.
func (s *sample) distinct() map[string]bool {
	texts := map[string]bool{}
	for offset, cut := range s.cut {
		if cut {
			texts[s.text(segment(offset))] = true
		}
	}
	return texts
}
