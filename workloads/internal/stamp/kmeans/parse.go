package kmeans

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/stmbench7-go/stmbench7/internal/bom"
)

// largestValue keeps every sum of squares within a float32.
const largestValue = 1e12

// parse reads STAMP's text format, in which each line has a point's ID and then its coordinates. Its error names the line.
func parse(content []byte) (p points, err error) {
	number := 0
	for line := range bom.Lines(content) {
		number++
		if err := p.add(strings.TrimSpace(line)); err != nil {
			return points{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if len(p.values) == 0 {
		return points{}, errors.New("it has no points")
	}
	return p, nil
}

// add takes the point on a line, if there is one.
func (p *points) add(line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	if strings.ContainsRune(line, 0) {
		return errors.New("this is not text, and STAMP's binary format is not read")
	}
	words, err := split(line)
	if err != nil {
		return err
	}
	words = words[1:]
	switch p.dimensions = cmp.Or(p.dimensions, len(words)); {
	case len(words) == 0:
		return fmt.Errorf("want an ID and then coordinates, with spaces or commas between them, not %.40q", line)
	case len(words) > mostDimensions:
		return fmt.Errorf("the point has %d coordinates, past the limit of %d", len(words), mostDimensions)
	case len(words) != p.dimensions:
		return fmt.Errorf("the point has %d coordinates after its ID, but the first has %d", len(words), p.dimensions)
	case p.count() == mostPoints:
		return fmt.Errorf("there are more than %d points", mostPoints)
	}
	for _, word := range words {
		value, err := strconv.ParseFloat(word, 64)
		if err != nil || !(math.Abs(value) <= largestValue) {
			return fmt.Errorf("%.40q is not a number from %g to %g", word, -largestValue, largestValue)
		}
		p.values = append(p.values, float32(value))
	}
	return nil
}

// split returns the words of a line that is not blank. There is at least one. A space may follow the ID even if
// commas separate the coordinates.
func split(line string) ([]string, error) {
	fields := strings.Split(line, ",")
	if len(fields) == 1 {
		return strings.Fields(line), nil
	}
	words := strings.Fields(fields[0])
	first := len(words)
	for _, field := range fields[1:] {
		words = append(words, strings.TrimSpace(field))
	}
	if words[len(words)-1] == "" {
		words = words[:len(words)-1]
	}
	// A mix of spaces and commas between coordinates is refused, since it may mean decimal commas, as in "0,5 1,5".
	if first < 1 || first > 2 || strings.ContainsFunc(strings.Join(words, ""), unicode.IsSpace) {
		return nil, fmt.Errorf("want an ID, and then coordinates with decimal points and either spaces or commas between them, not %.40q", line)
	}
	return words, nil
}
