// Package shell writes command lines for a POSIX shell, and reads back those that it wrote.
package shell

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Join returns a command that a shell splits into these words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

var (
	joinedWord = regexp.MustCompile(`(?:'[^']*'|\\'|[^ '])+`)
	quotedPart = regexp.MustCompile(`'([^']*)'|\\(')`)
)

// Split undoes [Join].
func Split(command string) []string {
	words := joinedWord.FindAllString(command, -1)
	for i, word := range words {
		words[i] = quotedPart.ReplaceAllString(word, "$1$2")
	}
	return words
}
