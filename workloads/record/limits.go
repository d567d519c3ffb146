package record

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// A few bytes of JSON, such as "{}", can decode to over a hundred. These limits keep
// a record's memory in proportion to its line, and lie well above any real record.
const (
	// maxLine is the longest line that is read, in bytes. A real record is about 15 kB, or 300 kB if explained. It may
	// also hold a sweep's command line, which some systems let reach 2 MiB.
	maxLine = 4 << 20
	// maxValues is the most values in a line. A record with 1,000 iterations and every
	// histogram has about 13,000, and a full explanation adds 15,000.
	maxValues = 50_000
	// A line must have at least leastEntry bytes for each entry of its lists. The first freeNames names do not count
	// as entries, since --only can put many names in a short record.
	leastEntry, freeNames = 24, 100
	// Reports repeat the names that tell cells apart, so those names are bounded, in bytes. maxVariant is for the
	// engine and its options, and maxSetting for the work and the machine.
	maxVariant, maxSetting = 900, 1500
)

var errTooManyValues = fmt.Errorf("the record has more values than the limit of %d", maxValues)

// tooManyValues reports whether a line is past maxValues. It stops counting at the limit, and does not parse a line
// that has too few commas to reach it.
func tooManyValues(text []byte) bool {
	if bytes.Count(text, []byte(",")) < maxValues {
		return false
	}
	// A value takes at most three tokens: its name, and the brackets around it.
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	for range 3 * maxValues {
		if _, err := tokens.Token(); err != nil {
			return false // the commas were in strings, or the decoder will say what is wrong
		}
	}
	return true
}

// checkSize refuses a record that would take far more memory than its line does.
func checkSize(r *Record, lineBytes int) error {
	c, e := &r.Config, &r.Env
	if len(c.STM)+paramsLength(c.STMParams) > maxVariant {
		return fmt.Errorf("the names of the engine and its options are longer than the limit of %d bytes", maxVariant)
	}
	work := length(string(c.Benchmark), string(c.Workload), string(c.Pin)) + length(c.Only...) + length(c.Exclude...)
	work += len(c.InputDigest) + paramsLength(c.Params)
	if work+length(e.Version, e.Build, e.Go, e.OS, e.Arch, e.Kernel, e.Host, e.CPU) > maxSetting {
		return fmt.Errorf("the names in config and env are longer than the limit of %d bytes", maxSetting)
	}
	names := len(c.Only) + len(c.Exclude) + len(r.Starved) + len(r.Aborts.Causes) + len(c.Params) + len(c.STMParams) + len(r.Outcome) + len(r.Census.Start) + len(r.Census.End)
	entries := max(names-freeNames, 0) + len(r.Operations) + len(r.Categories) + len(r.Timeline) + len(r.Conflicts) + len(r.Waits)
	if r.Convergence != nil {
		entries += len(r.Convergence.Iterations)
	}
	if entries*leastEntry > lineBytes {
		return fmt.Errorf("the record has %d list entries in %d bytes, past the limit of one in %d bytes", entries, lineBytes, leastEntry)
	}
	return nil
}

func length(names ...string) (n int) {
	for _, name := range names {
		n += len(name)
	}
	return n
}

func paramsLength(params map[string]string) (n int) {
	for name, value := range params {
		n += length(name, value)
	}
	return n
}
