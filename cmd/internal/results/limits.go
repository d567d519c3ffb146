package results

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/stmbench7-go/stmbench7/workloads"
)

// A few bytes of JSON, such as "{}", can decode to over a hundred. These limits keep
// a record's memory in proportion to its line, and lie well above any real record.
const (
	// MaxLine is the longest line that is read, in bytes.
	MaxLine = 64 << 20
	// MaxValues is the most values in a line. A record with 1,000 iterations and every
	// histogram has about 13,000.
	MaxValues = 50_000
	// leastEntry is the fewest bytes of a line for each entry of its lists. The
	// shortest real one, a histogram's bucket, takes 25.
	leastEntry = 16
)

var errTooManyValues = fmt.Errorf("the record has more values than the limit of %d", MaxValues)

// tooManyValues counts no further than the limit, and not at all in most lines.
func tooManyValues(text []byte) bool {
	if bytes.Count(text, []byte(",")) < MaxValues {
		return false
	}
	// A value takes at most three tokens: its name, and the brackets around it.
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	for range 3 * MaxValues {
		if _, err := tokens.Token(); err != nil {
			return false // the commas were in strings, or the decoder will say what is wrong
		}
	}
	return true
}

// checkEntries refuses lists of entries that are too short to be real ones.
func checkEntries(r *workloads.Record, lineBytes int) error {
	entries := len(r.Operations) + len(r.Categories) + len(r.Timeline)
	if r.Convergence != nil {
		entries += len(r.Convergence.Iterations)
	}
	if entries*leastEntry > lineBytes {
		return fmt.Errorf("the record has %d list entries in %d bytes, past the limit of one in %d bytes", entries, lineBytes, leastEntry)
	}
	return nil
}
