package lee

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stmbench7-go/stmbench7/internal/bom"
)

// The limits of a board.
const (
	mostCells  = 1 << 22
	mostRoutes = 1_000_000
	// originalSide is the side of a board whose file gives no size. Lee-TM's own files give none.
	originalSide = 600
)

type point struct{ x, y int }

func (p point) String() string { return fmt.Sprintf("(%d, %d)", p.x, p.y) }

type route struct{ start, goal point }

// A board is a problem to solve. It never changes.
type board struct {
	width, height int
	// pads has the ends of the routes too, and may have repeats.
	pads   []point
	routes []route
}

// parse reads a board file. Its error names the line.
func parse(content []byte) (*board, error) {
	var p parser
	for line := range bom.Lines(content) {
		p.line++
		ended, err := p.record(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", p.line, err)
		}
		if ended {
			return p.finish()
		}
	}
	return nil, fmt.Errorf("line %d: the file ends with no E record, so it may have been cut short", max(p.line, 1))
}

type parser struct {
	board
	line int
	// sizeLine is the line of the B record. That record may follow the pads, so the pads are checked at the end, and
	// padLines keeps each pad's line for the error message.
	sizeLine int
	padLines []int
}

// forms names the numbers that each kind of record takes.
var forms = map[string][]string{"B": {"width", "height"}, "P": {"x", "y"}, "J": {"x1", "y1", "x2", "y2"}}

func (p *parser) record(line string) (ended bool, err error) {
	if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
		return false, nil
	}
	words := strings.Fields(line)
	letter := strings.ToUpper(words[0])
	form, known := forms[letter]
	switch {
	case letter == "E":
		return true, nil
	case !known:
		return false, fmt.Errorf("%.20q is not a record (want B, P, J, E or #)", words[0])
	case len(words) != 1+len(form):
		return false, fmt.Errorf("want %s %s, not %.40q", letter, strings.Join(form, " "), line)
	}
	var n [4]int
	for i, word := range words[1:] {
		if n[i], err = strconv.Atoi(word); errors.Is(err, strconv.ErrRange) {
			return false, fmt.Errorf("%s is too large, at %.20s", form[i], word)
		} else if err != nil {
			return false, fmt.Errorf("%s must be a whole number, not %.20q", form[i], word)
		}
	}
	switch letter {
	case "B":
		return false, p.setSize(n[0], n[1])
	case "J":
		return false, p.addRoute(route{point{n[0], n[1]}, point{n[2], n[3]}})
	}
	p.addPad(point{n[0], n[1]})
	return false, nil
}

func (p *parser) setSize(width, height int) error {
	switch {
	case p.sizeLine != 0:
		return fmt.Errorf("a second B record, after that of line %d", p.sizeLine)
	case width < 1 || height < 1:
		return fmt.Errorf("a board of %d by %d has no cells", width, height)
	case width > mostCells/height:
		return fmt.Errorf("a board of %d by %d is past the limit of %d cells, which is 2048 by 2048", width, height, mostCells)
	}
	p.width, p.height, p.sizeLine = width, height, p.line
	return nil
}

func (p *parser) addPad(at point) {
	p.pads, p.padLines = append(p.pads, at), append(p.padLines, p.line)
}

func (p *parser) addRoute(r route) error {
	switch {
	case r.start == r.goal:
		return fmt.Errorf("a route from %v to itself", r.start)
	case len(p.routes) == mostRoutes:
		return fmt.Errorf("more routes than the limit of %d", mostRoutes)
	}
	p.routes = append(p.routes, r)
	p.addPad(r.start)
	p.addPad(r.goal)
	return nil
}

func (p *parser) finish() (*board, error) {
	if p.sizeLine == 0 {
		p.width, p.height = originalSide, originalSide
	}
	for i, pad := range p.pads {
		if pad.x < 0 || pad.x >= p.width || pad.y < 0 || pad.y >= p.height {
			return nil, fmt.Errorf("line %d: %v is off the board, which is %d by %d and counts from 0", p.padLines[i], pad, p.width, p.height)
		}
	}
	return new(p.board), nil
}
