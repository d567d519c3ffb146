package oo7

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stmbench7-go/stmbench7/internal/bom"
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

// ReadTrace reads a trace, which has these lines:
//
//	size NAME              the [Size]; it comes before build
//	structure steady       optional, before build; a trace's [Rules] are otherwise classic
//	build SEED             build the structure; seed 3 gives the original's
//	OPERATION SEED RESULT  run the operation; the result is an integer or "fail"
//	state KEY=VALUE...     describe the structure at this point, with any keys of [State]
//
// For example:
//
//	size tiny
//	build 3
//	state composites=40 atomics=400 links=243 text_sum=379108
//	OP15 4838948640075 10
//	ST1 156100509673360 94797
//
// A # starts a comment. Letter case, blank lines, extra spaces, the kind of line end and a byte-order
// mark (UTF-8 or UTF-16) change nothing. A file may have 256 MiB, and a line 1 MiB. A file that is not
// a trace, or has nothing to check, gives a [SyntaxError].
//
// A well-formed line that names no operation is not a syntax error: [Trace.Replay] reports it as
// a [Mismatch], as it does any other changed name.
func ReadTrace(r io.Reader) (*Trace, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxTraceBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxTraceBytes {
		return nil, &SyntaxError{1 + bytes.Count(data, []byte("\n")), "the file is larger than 256 MiB"}
	}
	var p traceParser
	text := string(bom.Decode(data))
	if err := p.parseAll(text, func(*step) error { return nil }); err != nil {
		return nil, err
	}
	if missing := p.missing(); missing != "" {
		return nil, &SyntaxError{max(p.line, 1), missing}
	}
	return &Trace{config: p.config, text: text, length: p.steps}, nil
}

// cutLine takes the first line off text, and counts the line ends between it and the
// rest. They may be LF, CR LF or CR.
func cutLine(text string) (line, rest string, ends int) {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text, "", 0
	}
	// Converting a file twice leaves CR CR LF, which is still one line end.
	rest = strings.TrimLeft(text[end:], "\r")
	if strings.HasPrefix(rest, "\n") {
		return text[:end], rest[1:], 1
	}
	return text[:end], rest, len(text) - end - len(rest)
}

type traceParser struct {
	config Config
	line   int
	built  bool // the build line has been read
	steps  int  // how many there have been
	step   step // the latest
}

// parseAll calls each for every step, which it may not keep, and stops at the first error.
func (p *traceParser) parseAll(text string, each func(*step) error) error {
	for ends := 1; text != ""; {
		var line string
		p.line += ends
		if line, text, ends = cutLine(text); len(line) > maxLineBytes {
			return &SyntaxError{p.line, "the line is longer than 1 MiB, so this is not a trace"}
		}
		before := p.steps
		if err := p.parse(line); err != nil {
			return &SyntaxError{p.line, err.Error()}
		}
		if p.steps == before {
			continue
		}
		if err := each(&p.step); err != nil {
			return err
		}
	}
	return nil
}

// missing says what a trace that ends here lacks.
func (p *traceParser) missing() string {
	switch {
	case p.line == 0:
		return "the file is empty"
	case p.config.Size == "":
		return `the file ends with no "size NAME" line`
	case !p.built:
		return `the file ends with no "build SEED" line`
	case p.steps == 0:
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
	config := &p.config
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
	p.step, p.steps = st, p.steps+1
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
	p.step, p.steps = st, p.steps+1
	return nil
}

func parseInteger(what, word string) (int64, error) {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %.40q, which is not a 64-bit integer", what, word)
	}
	return n, nil
}
