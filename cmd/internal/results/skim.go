package results

import (
	"bytes"
	"io"
	"slices"

	"github.com/stmbench7-go/stmbench7/workloads"
)

// Skim is [Scan] for a caller that has no use for Record.Operations, which may be
// left empty. They are two thirds of a record, and of the time to decode it.
func Skim(r io.Reader, name string, each func(*workloads.Record)) (Tail, error) {
	return scan(r, name, each, func(text []byte) (*workloads.Record, error) { return decode(withoutOperations(text)) })
}

// withoutOperations empties the list if it is just as the runner writes it: flat
// objects of plain names and small whole numbers. Anything else is left for the
// decoder to judge, so that Skim refuses the same lines as Scan.
func withoutOperations(text []byte) []byte {
	const key = `"operations":[`
	before, rest, found := bytes.Cut(text, []byte(key))
	for opener := byte('{'); found && len(rest) > 1; {
		if rest[0] == '}' && opener == ',' {
			if rest[1] == ']' {
				return slices.Concat(before, []byte(key), rest[1:])
			}
			rest, found = bytes.CutPrefix(rest, []byte("},"))
			opener = '{'
		} else if found = rest[0] == opener; found {
			rest, found = skipField(rest[1:])
			opener = ','
		}
	}
	return text
}

func skipField(text []byte) (rest []byte, ok bool) {
	key, rest, ok := cutPlainString(text)
	if !ok || len(rest) == 0 || rest[0] != ':' {
		return nil, false
	}
	rest = rest[1:]
	switch string(key) {
	case "name", "category":
		_, rest, ok = cutPlainString(rest)
		return rest, ok
	case "succeeded", "failed", "unfinished", "aborts", "max_attempts", "p50_ns", "p99_ns", "max_ns", "total_ns", "unfinished_age_ns":
		n := 0
		for n < len(rest) && '0' <= rest[n] && rest[n] <= '9' {
			n++
		}
		return rest[n:], n == 1 || n > 1 && n <= 18 && rest[0] != '0'
	}
	return nil, false
}

// cutPlainString takes a JSON string that has no escapes from the start of text.
func cutPlainString(text []byte) (s, rest []byte, ok bool) {
	for i := 1; i < len(text) && text[0] == '"' && text[i] >= ' ' && text[i] != '\\'; i++ {
		if text[i] == '"' {
			return text[1:i], text[i+1:], true
		}
	}
	return nil, nil, false
}
