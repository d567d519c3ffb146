// Package bom decodes a user's text file. It stands apart from infile so that oo7, and with it the test kit, depends on no more than this.
package bom

import (
	"bytes"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes a file that starts with a byte-order mark, of UTF-8 or UTF-16, and passes any other on as it is.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Decode is [Text] for a file's whole content.
func Decode(content []byte) []byte {
	text, _ := io.ReadAll(Text(bytes.NewReader(content))) // whatever cannot be decoded is replaced
	return text
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Lines yields the lines of what [Decode] returns. Each kind of line end becomes a line feed.
func Lines(content []byte) iter.Seq[string] {
	return strings.Lines(lineEnds.Replace(string(Decode(content))))
}
