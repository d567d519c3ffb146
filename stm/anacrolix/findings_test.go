package anacrolix

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// If a later version of the library mends one of these, its traits and known faults must follow.
func TestTheLibraryAloneShowsWhatTheKitFinds(t *testing.T) {
	program := filepath.Join(t.TempDir(), "findings.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./testdata/findings")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // or the runtime reports no deadlock
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for finding, want := range map[string]string{
		"waiter":  `(?s)^setting x\nfatal error: all goroutines are asleep.*wakeWatchers`,
		"outside": `^saw x=\d+ and then y=\d+`,
		"torn":    `^panic: saw x=0 and y=1`,
		"starved": `^the reader lost 10000 times`,
	} {
		out, _ := exec.CommandContext(t.Context(), program, finding).CombinedOutput() // two of them crash
		assert.Regexp(t, want, string(out))
	}
}
