package oo7

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxTraceBytes = 256 << 20
	maxLineBytes  = 1 << 20
)

// SyntaxError says why a file cannot be read as a trace.
type SyntaxError struct {
	Line   int // counted from 1; the last line, if the trouble is that the file ends
	Detail string
}

// Error names the line and the cause.
func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Detail) }

// ReadTrace reads a trace of at most 256 MiB, in the format that docs/benchmark.md describes.
// Letter case, spacing, comments, the kind of line end and a byte-order mark (UTF-8 or UTF-16)
// change nothing. Whatever is not a trace, or has nothing to check, gives a [*SyntaxError].
//
// A well-formed line that names no operation is not a syntax error: [Trace.Replay] reports it as
// a [Mismatch], as it does any other changed name.
func ReadTrace(r io.Reader) (*Trace, error) {
	limited := &io.LimitedReader{R: r, N: maxTraceBytes + 1}
	text, err := asUTF8(limited)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxLineBytes)
	lines.Split(splitLines)
	var p traceParser
	for lines.Scan() {
		p.line++
		if limited.N == 0 {
			return nil, &SyntaxError{p.line, "the file is larger than 256 MiB"}
		}
		// After a read error the scanner hands over what it has, which may be half a line.
		if err := p.parse(lines.Text()); err != nil && lines.Err() == nil {
			return nil, &SyntaxError{p.line, err.Error()}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, &SyntaxError{p.line + 1, "the line is longer than 1 MiB, so this is not a trace"}
	case err != nil:
		return nil, err
	}
	if missing := p.missing(); missing != "" {
		return nil, &SyntaxError{max(p.line, 1), missing}
	}
	return &p.trace, nil
}

// asUTF8 converts UTF-16 with a byte-order mark, which is what Windows PowerShell redirects to.
func asUTF8(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	var order binary.ByteOrder
	switch mark, err := buffered.Peek(2); {
	case err != nil && err != io.EOF:
		return nil, err
	case string(mark) == "\xff\xfe":
		order = binary.LittleEndian
	case string(mark) == "\xfe\xff":
		order = binary.BigEndian
	default:
		return buffered, nil
	}
	data, err := io.ReadAll(buffered)
	if err != nil {
		return nil, err
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return strings.NewReader(string(utf16.Decode(units))), nil
}

// splitLines is a bufio.SplitFunc for lines that end in LF, CR LF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 || data[end] == '\n' {
		return bufio.ScanLines(data, atEOF)
	}
	// Converting a file twice leaves CR CR LF, which is still one line end.
	rest := bytes.TrimLeft(data[end:], "\r")
	switch {
	case len(rest) == 0 && !atEOF:
		return 0, nil, nil
	case len(rest) > 0 && rest[0] == '\n':
		return len(data) - len(rest) + 1, data[:end], nil
	}
	return end + 1, data[:end], nil
}

type traceParser struct {
	trace Trace
	line  int
	built bool // the build line has been read
}

// missing says what a trace that ends here lacks.
func (p *traceParser) missing() string {
	switch {
	case p.line == 0:
		return "the file is empty"
	case p.trace.config.Size == "":
		return `the file ends with no "size NAME" line`
	case !p.built:
		return `the file ends with no "build SEED" line`
	case len(p.trace.steps) == 0:
		return "the file ends with no operation or state to check"
	}
	return ""
}

func (p *traceParser) parse(line string) error {
	line, _, _ = strings.Cut(strings.TrimPrefix(line, "\uFEFF"), "#")
	if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return errors.New("this is binary data or has control characters, so it is not the text of a trace")
	}
	// With = as a word of its own, spaces around it do not matter.
	words := strings.Fields(strings.ReplaceAll(line, "=", " = "))
	if len(words) == 0 {
		return nil
	}
	switch keyword := strings.ToLower(words[0]); {
	case keyword == "size" || keyword == "structure" || keyword == "build":
		return p.parseHeader(keyword, words[1:])
	case !p.built:
		return fmt.Errorf(`a trace starts with "size NAME" and "build SEED", but here is %.40q`, words[0])
	case keyword == "state":
		return p.parseState(words[1:])
	}
	return p.parseOperation(words)
}

func (p *traceParser) parseHeader(keyword string, values []string) (err error) {
	config := &p.trace.config
	switch {
	case len(values) != 1:
		return fmt.Errorf("%q takes one value, not %d", keyword, len(values))
	case p.built:
		return fmt.Errorf("%q cannot come after the build line", keyword)
	case keyword == "size" && config.Size != "", keyword == "structure" && config.Rules != "":
		return fmt.Errorf("%q is given twice", keyword)
	case keyword == "size":
		config.Size, err = ParseSize(values[0])
	case keyword == "structure":
		config.Rules, err = ParseRules(values[0])
	case config.Size == "":
		return errors.New(`"size NAME" must come before the build line`)
	default:
		p.built = true
		config.Rules = cmp.Or(config.Rules, Classic)
		config.Seed, err = parseInteger("the seed", values[0])
	}
	return err
}

func (p *traceParser) parseOperation(words []string) (err error) {
	if len(words) != 3 {
		return fmt.Errorf(`expected "OPERATION SEED RESULT" or "state KEY=VALUE...", but here is %.60q`, strings.Join(words, " "))
	}
	st := step{line: p.line, name: words[0]}
	if st.seed, err = parseInteger("the seed", words[1]); err != nil {
		return err
	}
	if strings.EqualFold(words[2], "fail") {
		st.result.Failed = true
	} else if st.result.Value, err = parseInteger("the result", words[2]); err != nil {
		return fmt.Errorf(`%w or "fail"`, err)
	}
	p.trace.steps = append(p.trace.steps, st)
	return nil
}

func (p *traceParser) parseState(words []string) error {
	if len(words) == 0 {
		return errors.New("the state line has no KEY=VALUE to check")
	}
	st := step{line: p.line}
	for pair := range slices.Chunk(words, 3) {
		if len(pair) != 3 || pair[1] != "=" {
			return fmt.Errorf("expected KEY=VALUE at %.40q", pair[0])
		}
		key := slices.Index(stateKeys[:], strings.ToLower(pair[0]))
		if key < 0 {
			return unknownName("state key", pair[0], stateKeys[:])
		}
		value, err := parseInteger(stateKeys[key], pair[2])
		if err != nil {
			return err
		}
		st.state = append(st.state, stateValue{key, value})
	}
	p.trace.steps = append(p.trace.steps, st)
	return nil
}

func parseInteger(what, word string) (int64, error) {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %.40q, which is not a 64-bit integer", what, word)
	}
	return n, nil
}
