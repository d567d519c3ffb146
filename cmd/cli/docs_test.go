package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// commandsIn returns the arguments of each command that stands in a shell block, or between backticks.
func commandsIn(t *testing.T, page string) (all [][]string) {
	page = regexp.MustCompile("(?s)```go\n.*?```").ReplaceAllString(page, "")
	for _, found := range regexp.MustCompile("(?m)^(?:\\$ )?stmbench7 ([a-z-].*)|`stmbench7 ([a-z-][^`]*)`").FindAllStringSubmatch(page, -1) {
		line, _, _ := strings.Cut(found[1]+found[2], " #")
		line, _, _ = strings.Cut(line, " > ")
		if !regexp.MustCompile(`[ /][A-Z]{3,}\b|\$| N\b`).MatchString(line) { // not a pattern, such as --stm NAME
			words, err := shellquote.Split(line)
			require.NoError(t, err, line)
			all = append(all, words)
		}
	}
	return all
}

// Most of the manual's commands measure for minutes. So this plans those that have a dry run, and parses the rest.
func TestTheManualsCommandsAreAccepted(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	var all [][]string
	for _, path := range append(pages, "../../README.md") {
		page, err := os.ReadFile(path)
		require.NoError(t, err)
		all = append(all, commandsIn(t, string(page))...)
	}
	require.Greater(t, len(all), 40)
	examples, err := filepath.Glob("../../docs/examples/*.toml")
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, path := range examples {
		all = append(all, []string{"sweep", "--plan", strings.TrimPrefix(filepath.ToSlash(path), "../../")})
	}

	t.Chdir("../..")
	for _, args := range all {
		var stdout, stderr strings.Builder
		inTree := !slices.ContainsFunc(args, func(arg string) bool { return strings.HasSuffix(arg, ".toml") && !strings.HasPrefix(arg, "docs/") })
		if args[0] == "sweep" && inTree || args[0] == "paper" {
			assert.Zero(t, Run(t.Context(), append(args, "--dry-run"), &stdout, &stderr), "%q: %s", args, &stderr)
			continue
		}
		if args = standardForm(args); args[0] != "version" {
			cmd, rest, err := console{out: &checkedWriter{Writer: &stdout}}.commandTree().Find(args)
			require.NoError(t, err, args)
			cmd.InitDefaultHelpFlag()
			assert.NoError(t, cmd.ParseFlags(rest), args)
		}
	}
}

func TestTheManualsLinksLead(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	link, heading, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*?)\r?$`), regexp.MustCompile(`[^\w -]`)
	for _, path := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		page, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, found := range link.FindAllStringSubmatch(string(page), -1) {
			target, anchor := filepath.Join(filepath.Dir(path), cmp.Or(found[1], filepath.Base(path))), found[2]
			if _, err := os.Stat(target); !assert.NoError(t, err, path) || anchor == "" {
				continue
			}
			text, err := os.ReadFile(target)
			require.NoError(t, err)
			assert.True(t, slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}), "%s: %s", path, found[0])
		}
	}
}
