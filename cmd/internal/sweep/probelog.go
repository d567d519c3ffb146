package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
)

// A probeLog keeps the probes of heap searches, so that they resume as trials do.
// Probes are not results, so it is a file of its own beside the results file, whose
// lock covers it. It goes when the sweep is complete.
type probeLog struct {
	path string
	// owner identifies the plan and the setting. Any other's probes are dropped.
	owner string
	file  *os.File
	known map[probeKey]outcome
}

// probeLogPath is empty for a plan that searches for no heap.
func (p *Plan) probeLogPath(results string) string {
	if !slices.ContainsFunc(p.cells, func(c Cell) bool { return c.HeapMultiple != 0 }) {
		return ""
	}
	return results + ".heap-search"
}

const probeLogTitle = "stmbench7 heap search "

type probeKey struct {
	Config  string
	Limit   int64
	Attempt int
}

type probeEntry struct {
	probeKey
	outcome
}

// open reads what the log knows. The caller must close the log, even after an error.
func (l *probeLog) open() (err error) {
	if l.file, err = os.OpenFile(l.path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	}
	if !l.isLog() {
		return fmt.Errorf("%s is in the way of the heap search's own file: move it, or choose another results file", l.path)
	}
	text, err := io.ReadAll(l.file)
	if err != nil {
		return err
	}
	l.known = make(map[probeKey]outcome)
	header := []byte(probeLogTitle + l.owner)
	if !bytes.HasPrefix(text, header) {
		if err := l.file.Truncate(0); err != nil {
			return err
		}
		if _, err := l.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := l.file.Write(header)
		return err
	}
	for line := range bytes.Lines(text) {
		if e := new(probeEntry); json.Unmarshal(line, e) == nil { // a torn one just runs again
			l.known[e.probeKey] = e.outcome
		}
	}
	return nil
}

// isLog reports whether the file at the log's path is one, or the start of one.
func (l *probeLog) isLog() bool {
	f, err := os.Open(l.path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, int64(len(probeLogTitle))))
	return err == nil && bytes.HasPrefix([]byte(probeLogTitle), start)
}

// remembering returns a prober that runs only what the log lacks, and logs that.
func (l *probeLog) remembering(configID string, probe prober) prober {
	return func(limit int64, attempt int) (outcome, error) {
		key := probeKey{configID, limit, attempt}
		if o, ok := l.known[key]; ok {
			return o, nil
		}
		o, err := probe(limit, attempt)
		if err != nil {
			return o, err
		}
		l.known[key] = o
		line, err := json.Marshal(probeEntry{key, o})
		if err != nil {
			return o, err
		}
		// The line end comes first, to part this entry from a torn one.
		if _, err := fmt.Fprintf(l.file, "\n%s", line); err != nil {
			return o, err
		}
		return o, l.file.Sync()
	}
}

func (l *probeLog) close() { _ = l.file.Close() } // every entry has been synced

func (l *probeLog) remove() {
	if l.isLog() {
		_ = os.Remove(l.path) // one that stays does no harm
	}
}
