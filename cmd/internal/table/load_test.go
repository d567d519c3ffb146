package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTooManyCellsAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		line  string
		limit int
	}{
		"machines": {`"config":{"stm":"a","threads":1},"env":{"cores":%d}`, maxMachines},
		"tables":   {`"config":{"stm":"a","threads":1,"ops":%d}`, maxWorks},
		"cells":    {`"config":{"stm":"a","threads":%d}`, maxCells},
	} {
		var file strings.Builder
		for i := range c.limit + 1 {
			fmt.Fprintf(&file, `{"schema":1,"status":"crashed",`+c.line+"}\n", i+1)
		}
		_, err := Selection{}.Load(t.Context(), strings.NewReader(file.String()), "-")
		assert.ErrorContains(t, err, fmt.Sprintf("standard input:%d: ", c.limit+1))
		assert.ErrorContains(t, err, fmt.Sprintf("%s than the limit of %d", want, c.limit))
	}
}
