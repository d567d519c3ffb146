package intruder

import (
	"bytes"
	"slices"
)

// signatures are the words that mark an attack. They are STAMP's, in STAMP's order, since the flows are drawn from them.
var signatures = bytes.Fields([]byte(`
	about after all also and any back because but can come could day even first for from get give good have him how into
	its just know like look make most new not now one only other out over people say see she some take than that their them
	then there these they think this time two use want way well what when which who will with work would year your`))

// isAttack reports whether data has a signature in it, in either case. It leaves data in lower case.
func isAttack(data []byte) bool {
	for i, b := range data {
		if 'A' <= b && b <= 'Z' {
			data[i] = b - 'A' + 'a'
		}
	}
	return slices.ContainsFunc(signatures, func(signature []byte) bool { return bytes.Contains(data, signature) })
}

// detectionSteps is about how many cycles isAttack takes for so many bytes.
func detectionSteps(length int) int { return len(signatures) * (20 + length/4) }
