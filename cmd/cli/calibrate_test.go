package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stmbench7-go/stmbench7/cmd/internal/accuracy"
	"github.com/stmbench7-go/stmbench7/workloads"
)

func parseCalibrate(t *testing.T, args ...string) *calibrateFlags {
	flags := pflag.NewFlagSet("calibrate", pflag.ContinueOnError)
	f := addCalibrateFlags(flags)
	require.NoError(t, flags.Parse(args))
	return f
}

func TestADisturbedCalibrationFailsAndWritesNothing(t *testing.T) {
	dir := t.TempDir()
	earlier := filepath.Join(dir, "earlier.json")
	require.NoError(t, os.WriteFile(earlier, []byte("a model"), 0o666))
	for _, path := range []string{earlier, filepath.Join(dir, "new.json")} {
		f := parseCalibrate(t, "-o", path)
		f.calibrate = func(context.Context, workloads.Calibration) ([]byte, error) { return nil, workloads.ErrDisturbed }
		err := f.run(t.Context(), console{out: &checkedWriter{Writer: io.Discard}, err: io.Discard})
		assert.ErrorContains(t, err, path+" was not written")
		assert.False(t, errors.As(err, new(usageError)), "the exit status is 1")
	}
	text, err := os.ReadFile(earlier)
	require.NoError(t, err)
	assert.Equal(t, "a model", string(text))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestAnUndecidedCheckOfAModelIsNoPass(t *testing.T) {
	byDefault, relaxed := parseCalibrate(t, "--check"), parseCalibrate(t, "--check", "--strict=false")
	for verdict, want := range map[accuracy.Verdict][]error{
		accuracy.Pass: {nil, nil}, accuracy.Undecided: {errFailed, nil}, accuracy.Fail: {errFailed, errFailed},
	} {
		assert.Equal(t, want, []error{byDefault.judge(verdict), relaxed.judge(verdict)}, verdict)
	}
}
