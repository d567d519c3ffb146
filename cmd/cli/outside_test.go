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

func (s scratch) write(name, content string) {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o666))
}

func (s scratch) run(program string, args ...string) string {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "GOWORK=off")
	out, err := cmd.CombinedOutput()
	require.NoError(s.t, err, "%s %s\n%s", program, args, out)
	return string(out)
}

// TestOutsideModuleNestedInALibrary builds the library and the test module in docs/_modules/mystm.
func TestOutsideModuleNestedInALibrary(t *testing.T) {
	t.Parallel()
	s := newScratch(t)
	require.NoError(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(s.root, "docs", "_modules", "mystm"))))
	s.write("conformance/go.sum", s.read("go.sum"))
	s.run("go", "mod", "init", "example.com/mystm")
	nested := scratch{t, s.root, filepath.Join(s.dir, "conformance")}
	nested.run("go", "mod", "init", "example.com/mystm/conformance")
	nested.run("go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+s.root, "-require", "example.com/mystm@v0.0.0", "-replace", "example.com/mystm=..")
	out := nested.run("go", "test", "-mod=mod", "-vet=off", "-v", "-run", "TestConformance/adapter-(alone|panic)", "-bench", "MySTM/counter", "-benchtime", "10x")
	assert.Regexp(t, "(?s)PASS: TestConformance/adapter-panic.*aborts/op", out)
	assert.Equal(t, "example.com/mystm\n", s.run("go", "list", "-m", "all"))
}

// TestOutsideModule follows docs/plugging-in.md and docs/stm.md: it builds their files as a
// module of their own, and runs their commands.
func TestOutsideModule(t *testing.T) {
	s := newScratch(t)
	root, dir, read, run := s.root, s.dir, s.read, s.run

	page := read("docs/plugging-in.md")
	files := regexp.MustCompile("(?s)```go\n// ([\\w/]+\\.go)\n(.*?)```").FindAllStringSubmatch(page+read("docs/stm.md"), -1)
	require.Len(t, files, 4)
	for _, file := range files {
		s.write(file[1], file[2])
	}
	s.write("patient.go", read("docs/_modules/mybench/patient.go"))
	s.write("bank.go", strings.NewReplacer("package bank", "package main", `"bank"`, `"mybank"`).Replace(read("workloads/internal/bank/bank.go")))
	s.write("go.sum", read("go.sum")) // with this module's checksums at hand, the build needs no checksum server
	run("go", "mod", "init", "example.com/mybench")
	run("go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	program := filepath.Join(dir, "mybench.exe")
	run("go", "build", "-mod=mod", "-o", program)

	assert.Equal(t, "70 <nil>\n", run("go", "run", "./transfer"))

	require.Contains(t, page, "\n./mybench ")
	commands := regexp.MustCompile(`(?m)^\./mybench (.*)$`).FindAllStringSubmatch(page+`
./mybench run --stm seqlock -t 2 --size tiny --ops 500 --seq-replay
./mybench run --benchmark mybank --param accounts=64 -w w -t 2 --ops 500 --seq-replay --explain
./mybench run --benchmark mybank --stm seqlock --simulate 8 --ops 500
./mybench sweep --benchmark mybank --param accounts=8,64 --stm seqlock -t 2 --ops 200 --count 1 -o bank.jsonl
./mybench compare bank.jsonl bank.jsonl --strict=false`, -1)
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
