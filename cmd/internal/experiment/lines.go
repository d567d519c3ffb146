package experiment

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A spot is a key of the index-th section of a kind, or that section's header if the name is empty. The top has no kind.
type spot struct {
	kind  Kind
	index int
	name  string
}

// findLines gives the first line of each spot in a valid file. A section that is written inline has none of its own.
func findLines(text []byte) map[spot]int {
	var (
		parser       unstable.Parser
		section      spot // the name is set under the header of a key's own table
		lines, count = map[spot]int{}, map[Kind]int{}
		line, done   = 1, 0
	)
	for parser.Reset(text); parser.NextExpression(); {
		e := parser.Expression()
		var path []string
		for key := e.Key(); key.Next(); {
			offset := int(key.Node().Raw.Offset)
			line, done, path = line+bytes.Count(text[done:offset], []byte("\n")), offset, append(path, string(key.Node().Data))
		}
		at, kind := section, Kind(path[0])
		switch {
		case e.Kind == unstable.KeyValue:
			at.name = cmp.Or(at.name, path[0])
		case len(path) > 1 && count[kind] > 0:
			at = spot{kind, count[kind] - 1, path[1]}
		case e.Kind == unstable.ArrayTable && slices.Contains(kinds, kind):
			at = spot{kind: kind, index: count[kind]}
			count[kind]++
		default:
			at = spot{name: path[0]}
		}
		if lines[at] = cmp.Or(lines[at], line); e.Kind != unstable.KeyValue {
			section = at
		}
	}
	return lines
}
