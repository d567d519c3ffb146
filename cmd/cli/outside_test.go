package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/stmbench7-go/stmbench7"

// A scratch is a folder outside the checkout, in which commands run.
type scratch struct {
	t         *testing.T
	root, dir string
}

func newScratch(t *testing.T) scratch {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	require.NoError(t, err)
	return scratch{t, root, t.TempDir()}
}

// read returns a file of the checkout.
func (s scratch) read(name string) string {
	content, err := os.ReadFile(filepath.Join(s.root, name))
	require.NoError(s.t, err)
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func (s scratch) run(program string, args ...string) string {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "GOWORK=off")
	out, err := cmd.CombinedOutput()
	require.NoError(s.t, err, "%s %s\n%s", program, args, out)
	return string(out)
}

// TestOutsideModuleNestedInALibrary builds the library and the test module of docs/plugging-in.md.
func TestOutsideModuleNestedInALibrary(t *testing.T) {
	t.Parallel()
	s := newScratch(t)
	files := regexp.MustCompile("(?s)```go\n// mystm/([\\w/]+\\.go)\n(.*?)```").FindAllStringSubmatch(s.read("docs/plugging-in.md"), -1)
	require.Len(t, files, 2)
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, "conformance"), 0o777))
	for _, file := range append(files, []string{"", "conformance/go.sum", s.read("go.sum")}) {
		require.NoError(t, os.WriteFile(filepath.Join(s.dir, file[1]), []byte(file[2]), 0o666))
	}
	s.run("go", "mod", "init", "example.com/mystm")
	nested := scratch{t, s.root, filepath.Join(s.dir, "conformance")}
	nested.run("go", "mod", "init", "example.com/mystm/conformance")
	nested.run("go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+s.root, "-require", "example.com/mystm@v0.0.0", "-replace", "example.com/mystm=..")
	out := nested.run("go", "test", "-mod=mod", "-vet=off", "-v", "-run", "TestConformance/adapter-(alone|panic)", "-bench", "MySTM/counter", "-benchtime", "10x")
	assert.Regexp(t, "(?s)PASS: TestConformance/adapter-panic.*aborts/op", out)
	assert.Equal(t, "example.com/mystm\n", s.run("go", "list", "-m", "all"))
}

// TestOutsideModule follows docs/plugging-in.md: it builds that page's files as a
// module of their own, and runs that page's commands.
func TestOutsideModule(t *testing.T) {
	s := newScratch(t)
	root, dir, read, run := s.root, s.dir, s.read, s.run

	page := read("docs/plugging-in.md")
	files := regexp.MustCompile("(?s)```go\n// (\\w+\\.go)\n(.*?)```").FindAllStringSubmatch(page, -1)
	require.Len(t, files, 5)
	_, builtIn, _ := strings.Cut(read("workloads/internal/bank/bank.go"), "package bank\n")
	assert.Equal(t, "package main\n"+strings.Replace(builtIn, `"bank"`, `"mybank"`, 1), files[4][2], "the page says that this is the built-in bank")
	// With this module's checksums at hand, the build needs no checksum server.
	for _, file := range append(files, []string{"", "go.sum", read("go.sum")}) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file[1]), []byte(file[2]), 0o666))
	}
	run("go", "mod", "init", "example.com/mybench")
	run("go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	program := filepath.Join(dir, "mybench.exe")
	run("go", "build", "-mod=mod", "-o", program)

	commands := regexp.MustCompile(`(?m)^\./mybench (.*)$`).FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, commands)
	for _, command := range commands {
		if out := run(program, strings.Fields(command[1])...); !strings.HasSuffix(command[1], ".svg") {
			assert.Regexp(t, "seqlock|patient|polite|mybank", out, command[0])
		}
	}
	assert.Regexp(t, `repeat: .*mybench\.exe'? check --stm anacrolix`, run(program, "check", "--stm", "anacrolix", "--only", "torn-attempt"))
	assert.Contains(t, run(program, "replay", filepath.Join(root, "oo7", "testdata", "tiny.trace"), "--stm", "seqlock"), "seqlock")

	var stdout, stderr strings.Builder
	require.Zero(t, Run(t.Context(), []string{"report", filepath.Join(dir, "bank.jsonl")}, &stdout, &stderr), &stderr)
	assert.Regexp(t, "(?s)mybank, accounts=8,.*outcome: transfers.*mybank, accounts=64,", stdout.String(), "this program lacks the benchmark")
	stdout.Reset()
	require.Zero(t, Run(t.Context(), []string{"report", filepath.Join(dir, "pause.jsonl"), "--x", "pause", "--y", "p99", "--format", "latex"}, &stdout, &stderr), &stderr)
	assert.Regexp(t, `(?s)p99 latency.*1us & 10us & 100us & 1ms.*\npatient( & \d[^&]+){4}`, stdout.String(), "and the engine")
}
