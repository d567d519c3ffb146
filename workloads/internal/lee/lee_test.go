package lee

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/stmbench7-go/stmbench7/oo7"
	"github.com/stmbench7-go/stmbench7/stm"
	"github.com/stmbench7-go/stmbench7/workloads"
)

// routed lays every route of a board on one thread.
func routed(t require.TestingT, b *board, options ...stm.Option) *grid {
	mem, err := stm.Open("tl2", options...)
	require.NoError(t, err)
	g, err := build(context.Background(), mem, b)
	require.NoError(t, err)
	client := g.NewClient()
	for i := range b.routes {
		result, err := client.Do(context.Background(), 0, int64(i), nil)
		require.NoError(t, err)
		require.Equal(t, len(g.paths[i]) == 0, result.Failed)
	}
	return g
}

func boardOf(t *testing.T, text string) *board {
	b, err := parse([]byte(text))
	require.NoError(t, err)
	return b
}

func TestOutcomes(t *testing.T) {
	// 70 routes between neighbours: the two cells are 70 deep.
	deep := new(big.Int).Lsh(big.NewInt(2), 70)
	for text, want := range map[string]workloads.Outcome{
		"B 5 5\nE":                                     {"routes": "0", "cost": "0", "depth": "0"},
		"B 5 5\nJ 0 2 4 2\nE":                          {"routes": "1", "cost": "5", "depth": "1"},
		"B 5 5\nJ 0 2 4 2\nP 2 2\nE":                   {"routes": "1", "cost": "7", "depth": "1"},
		"B 5 5\nJ 0 2 4 2\nJ 2 0 2 4\nE":               {"routes": "2", "cost": "11", "depth": "2"},
		"B 5 1\nJ 0 0 4 0\nJ 1 0 3 0\nE":               {"routes": "1", "cost": "3", "depth": "1"},
		strings.Repeat("J 0 0 1 0\n", 70) + "B 2 1\nE": {"routes": "70", "cost": json.Number(deep.Sub(deep, big.NewInt(2)).String()), "depth": "70"},
	} {
		outcome, err := routed(t, boardOf(t, text)).Check(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, outcome, text)
	}
}

// plainPaths is the algorithm of the package comment, step by step and with no tuning.
func plainPaths(b *board) (paths [][]point) {
	depths := map[point]int{}
	around := func(p point) []point {
		return slices.DeleteFunc([]point{{p.x - 1, p.y}, {p.x, p.y - 1}, {p.x + 1, p.y}, {p.x, p.y + 1}}, func(n point) bool {
			return n.x < 0 || n.y < 0 || n.x >= b.width || n.y >= b.height
		})
	}
	for _, r := range b.routes {
		labels := map[point]int64{r.start: 1}
		for wave := []point{r.start}; len(wave) > 0; {
			var next []point
			for _, from := range wave {
				for _, n := range around(from) {
					sum := labels[from] + 1<<min(depths[n], 30)
					if (n == r.goal || !slices.Contains(b.pads, n)) && (labels[n] == 0 || labels[n] > sum) {
						labels[n], next = sum, append(next, n)
					}
				}
			}
			if wave = next; labels[r.goal] != 0 && !slices.ContainsFunc(next, func(n point) bool { return labels[n] <= labels[r.goal] }) {
				break
			}
		}
		var path []point
		if labels[r.goal] != 0 {
			for path = []point{r.goal}; path[len(path)-1] != r.start; {
				labelled := slices.DeleteFunc(around(path[len(path)-1]), func(n point) bool { return labels[n] == 0 })
				path = append(path, slices.MinFunc(labelled, func(a, b point) int { return cmp.Compare(labels[a], labels[b]) }))
			}
		}
		for _, p := range path {
			depths[p]++
		}
		paths = append(paths, path)
	}
	return paths
}

func TestPathsAreThoseOfThePlainAlgorithm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := &board{width: rapid.IntRange(2, 9).Draw(t, "width"), height: rapid.IntRange(1, 9).Draw(t, "height")}
		anywhere := rapid.Custom(func(t *rapid.T) point {
			return point{rapid.IntRange(0, b.width-1).Draw(t, "x"), rapid.IntRange(0, b.height-1).Draw(t, "y")}
		})
		// Few pads with many routes between them reach the cap on the exponent.
		b.pads = rapid.SliceOfNDistinct(anywhere, 2, 12, rapid.ID).Draw(t, "pads")
		for range rapid.SampledFrom([]int{5, 150}).Draw(t, "routes") {
			ends := rapid.Permutation(b.pads).Draw(t, "ends")
			b.routes = append(b.routes, route{ends[0], ends[1]})
		}
		g := routed(t, b)
		for i, want := range plainPaths(b) {
			var got []point
			for _, c := range g.paths[i] {
				got = append(got, g.pointOf(c))
			}
			require.Equal(t, want, got, "route %d", i)
		}
		_, err := g.Check(context.Background())
		require.NoError(t, err)
	})
}

func TestAnAttemptReadsEachCellOnce(t *testing.T) {
	reads, most := map[*stm.Cell]int{}, 0
	routed(t, shapes[oo7.Tiny].generate(1), stm.WithObserver(func(*stm.Thread) stm.Observer {
		return stm.Observer{Begin: func(bool) { clear(reads) }, Read: func(a stm.Access) { reads[a.Cell]++; most = max(most, reads[a.Cell]) }}
	}))
	assert.Equal(t, 1, most)
}

func TestAGeneratedBoardFollowsItsSeedAndCanBeLaid(t *testing.T) {
	for _, size := range oo7.Sizes() {
		s := shapes[size]
		assert.Len(t, s.generate(1).routes, s.routes)
		assert.Equal(t, s.generate(1), s.generate(1))
		assert.NotEqual(t, s.generate(1), s.generate(2))
	}
	for seed := range int64(20) {
		outcome, err := routed(t, shapes[oo7.Tiny].generate(seed)).Check(t.Context())
		require.NoError(t, err)
		assert.Equal(t, workloads.Number(shapes[oo7.Tiny].routes), outcome["routes"])
	}
}

func TestCheckFindsDamage(t *testing.T) {
	for want, damage := range map[string]func(*grid){
		"no thread took it":           func(g *grid) { g.paths[0] = nil },
		"goes from (0, 2) to (3, 2)":  func(g *grid) { g.paths[0] = g.paths[0][1:] },
		"jumps from (1, 2) to (3, 2)": func(g *grid) { g.paths[0] = slices.Delete(g.paths[0], 2, 3) },
		"through a pad":               func(g *grid) { g.blocked[g.paths[0][3]] = true },
		"(2, 2) has a depth of 0, but 1 paths": func(g *grid) {
			require.NoError(t, g.mem.Atomically(t.Context(), func(tx *stm.Tx) error { g.depths[g.paths[0][2]].Set(tx, 0); return nil }))
		},
	} {
		g := routed(t, boardOf(t, "B 5 5\nJ 0 2 4 2\nE"))
		damage(g)
		_, err := g.Check(t.Context())
		assert.ErrorContains(t, err, want)
	}
}

func TestABoardAsPeopleSaveIt(t *testing.T) {
	const clean = "B 6 5\nP 1 1\nJ 0 2 4 2\nE\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, text := range []string{
		strings.ReplaceAll(clean, "\n", " \r\n\r\n"), strings.ReplaceAll(clean, "\n", "\r"), "\ufeff" + clean, utf16, strings.ToLower(clean), strings.ReplaceAll(clean, " ", "\t "),
		strings.TrimSpace(clean), "#caf\xe9\n  # a comment\n" + clean, clean + "anything\nJ 9", "P 1 1\nJ 0 2 4 2\nB 6 5\nE",
	} {
		assert.Equal(t, boardOf(t, clean), boardOf(t, text), "%q", text)
	}
	b := boardOf(t, "P 599 599\nE")
	assert.Equal(t, []int{600, 600}, []int{b.width, b.height})
}

func TestABrokenBoardNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "line 1: the file ends with no E",
		"B 5 5\nJ 0 0 1 1\n":          "line 2: the file ends with no E",
		"B 5 5\r\n\r\nX 1 1\nE":       `line 3: "X" is not a record`,
		"J 0 0 1\nE":                  `line 1: want J x1 y1 x2 y2, not "J 0 0 1"`,
		"P 1 1 1\nE":                  "line 1: want P x y",
		"P 1 1.5\nE":                  `line 1: y must be a whole number, not "1.5"`,
		"P 99999999999999999999 1\nE": "line 1: x is too large",
		"B 5 5\nP 5 0\nE":             "line 2: (5, 0) is off the board",
		"P 1 1\nJ 0 0 0 7\nB 9 7\nE":  "line 2: (0, 7) is off the board",
		"P -1 0\nE":                   "line 1: (-1, 0) is off the board",
		"P 600 0\nE":                  "which is 600 by 600",
		"J 1 1 1 1\nE":                "line 1: a route from (1, 1) to itself",
		"B 5 5\nB 5 5\nE":             "line 2: a second B record, after that of line 1",
		"B 0 5\nE":                    "line 1: a board of 0 by 5 has no cells",
		"B 2048 2049\nE":              "line 1: a board of 2048 by 2049 is past the limit",
		"B 2147483647 2147483647\nE":  "past the limit",
	} {
		_, err := parse([]byte(text))
		assert.ErrorContains(t, err, want, "%q", text)
	}
	full := parser{board: board{routes: make([]route, mostRoutes)}}
	assert.ErrorContains(t, full.addRoute(route{goal: point{1, 1}}), "more routes than the limit")
}

func TestTheDrawingHasEveryWireAndPad(t *testing.T) {
	var svg bytes.Buffer
	require.NoError(t, routed(t, boardOf(t, "B 5 3\nJ 0 0 2 1\nP 4 1\nP 3 2\nP 3 2\nJ 0 0 4 2\nE")).Draw(t.Context(), &svg))
	var drawing struct {
		Wires []struct {
			Points string `xml:"points,attr"`
		} `xml:"g>polyline"`
		Failed []struct{} `xml:"g>line"`
		Pads   []struct{} `xml:"circle"`
	}
	require.NoError(t, xml.Unmarshal(svg.Bytes(), &drawing))
	assert.Equal(t, "[{2,1 0,1 0,0 }]", fmt.Sprint(drawing.Wires))
	assert.Len(t, drawing.Failed, 1)
	assert.Len(t, drawing.Pads, 5)
}
