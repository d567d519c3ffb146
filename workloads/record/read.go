package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
)

// blank has the characters that may surround a record. Joined files can have a byte-order mark on any line.
const blank = " \t\r\n\ufeff"

// A File is the content of a results file.
type File struct {
	Records []Record
	Tail
}

// A Tail says how a file ends. To append, truncate the file to End, and write a
// line end first if Unterminated.
type Tail struct {
	// End is the offset just past the last whole line.
	End int64
	// Torn says that a part of a record follows End, on line TornLine.
	Torn     bool
	TornLine int
	// Unterminated says that the last whole line lacks its line end.
	Unterminated bool
}

// ReadFile reads the file at path. An empty file has no records, and is no error.
func ReadFile(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	return readAll(f, path)
}

// readAll reads r to its end. The name is for errors.
func readAll(r io.Reader, name string) (f File, err error) {
	f.Tail, err = Scan(r, name, func(record *Record) error {
		f.Records = append(f.Records, *record)
		return nil
	})
	return f, err
}

// Scan calls each for every record in order, and keeps none of them, so that a
// file may be larger than memory. The callback may keep the record, or stop the scan with an error.
//
// Scan tolerates what editors, other systems and a killed writer do to a file:
// Windows line ends, byte-order marks, blank lines, unknown fields and a torn
// last line. Anything else is an error that names the file and the line.
func Scan(r io.Reader, name string, each func(*Record) error) (Tail, error) {
	onLine := func(number int, err error) error { return fmt.Errorf("%s:%d: %w", name, number, err) }
	lines := newSplitter(r)
	var tail Tail
	records := 0
	for {
		batch := lines.next()
		decodeAll(batch)
		for _, l := range batch {
			switch {
			case len(l.text) == 0 && tail.Torn:
				continue
			case tail.Torn: // a torn line is an error only if something follows it
				return Tail{}, onLine(tail.TornLine, errCutShort)
			case errors.Is(l.err, errCutShort) && (records > 0 || startsRecord(l.text)):
				tail.Torn, tail.TornLine = true, l.number
				continue
			case l.err != nil:
				return Tail{}, onLine(l.number, l.err)
			case l.record != nil:
				records++
				if err := each(l.record); err != nil {
					return Tail{}, onLine(l.number, err)
				}
			}
			tail.End, tail.Unterminated = l.end, !l.terminated
		}
		if len(batch) > 0 {
			continue
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return Tail{}, onLine(lines.number+1, fmt.Errorf("the line is longer than the limit of %d MiB", maxLine>>20))
		case err != nil:
			return Tail{}, fmt.Errorf("reading %s: %w", name, err)
		}
		return tail, nil
	}
}

// A line is one line of a file, and what it decodes to.
type line struct {
	number     int
	end        int64
	terminated bool
	text       []byte // trimmed

	record *Record
	err    error
}

// A splitter cuts a file into batches of lines.
type splitter struct {
	*bufio.Scanner
	number int
	offset int64
}

func newSplitter(r io.Reader) *splitter {
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, 1<<20), maxLine)
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &splitter{Scanner: s}
}

func (s *splitter) next() (batch []line) {
	const batchBytes, batchLines = 4 << 20, 4096
	for start := s.offset; s.offset-start < batchBytes && len(batch) < batchLines && s.Err() == nil && s.Scan(); {
		raw := s.Bytes()
		s.number++
		s.offset += int64(len(raw))
		batch = append(batch, line{
			number: s.number, end: s.offset, terminated: raw[len(raw)-1] == '\n',
			text: bytes.Clone(bytes.Trim(raw, blank)),
		})
	}
	return batch
}

// decodeAll uses every core, since decoding is most of a large report's time.
func decodeAll(batch []line) {
	var wg sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), len(batch))
	for w := range workers {
		wg.Go(func() {
			for i := w; i < len(batch); i += workers {
				if l := &batch[i]; len(l.text) > 0 {
					l.record, l.err = decode(l.text)
				}
			}
		})
	}
	wg.Wait()
}
